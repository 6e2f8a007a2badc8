// test target wgsl
// check: while true
// run: 4 -> 12
// A browser warns of a statement after a loop or a switch that always returns.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
int by_if(int x) { if (x > 0) { return x + 1; } else { return x - 1; } }
int by_loop(int x) { for (;;) { if (x > 5) return x; x++; } }
int by_switch(int x) { switch (x) { case 6: return 12; default: return 1; } }
void main() { v[0] = by_switch(by_loop(by_if(v[0]))); }

// test run
// run: 0 0 -> 5 3
// `super` is no keyword where something has that name.
layout(binding = 0) buffer Data { int x, y; };
struct Pair { int a, b; };
virtual int f() { return 0; }
override int f() { Pair super = Pair(4, 5); return super.b; }

#pragma MSP stage(compute)
void main() { int super[3]; x = f(); y = super.length(); }

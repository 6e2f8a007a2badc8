// test pass build-ssa dead-constructs
// not: branch
// not: switch
// run: 4 -> 4 4
// A loop goes with the switch and the jumps inside it, if nothing uses what they compute.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int sum = 0;
    for (int i = 0; i < v; i++) {
        switch (i) { case 1: continue; case 2: sum += 2; default: sum += i; }
        if (sum > 9) break;
    }
    y = v;
}

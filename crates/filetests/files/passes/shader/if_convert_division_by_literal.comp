// test pass build-ssa if-convert
// check: select
// not: branch
// run: 9 -> 9 3
// run: -9 -> -9 1
// A division by a positive literal cannot go wrong, so it may be speculated.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int r = 1;
    if (v > 0) r = v / 3;
    y = r;
}

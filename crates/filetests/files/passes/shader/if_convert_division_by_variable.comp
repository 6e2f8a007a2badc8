// test pass build-ssa if-convert --unchanged
// run: 0 -> 0 1
// run: 4 -> 4 3
// The branch may be what keeps the divisor from being 0.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int r = 1;
    if (v != 0) r = 12 / v;
    y = r;
}

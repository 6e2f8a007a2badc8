// test pass build-ssa if-convert --unchanged
// run: 2 -> 2 12
// An arm of five instructions exceeds the budget for shaders.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int r = 1;
    if (v > 0) r = ((v * v ^ v) & 7 | v) * v;
    y = r;
}

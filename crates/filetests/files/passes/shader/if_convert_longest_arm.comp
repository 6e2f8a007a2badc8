// test pass build-ssa if-convert
// not: branch
// run: 2 -> 2 6
// An arm of four instructions fits the budget for shaders.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int r = 1;
    if (v > 0) r = (v * v ^ v) & 7 | v;
    y = r;
}

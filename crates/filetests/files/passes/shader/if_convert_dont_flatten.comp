// test pass build-ssa if-convert --unchanged
// run: 4 -> 4 8
// A selection that asks for its branch keeps it.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int r = 1;
    [[dont_flatten]] if (v > 0) r = v * 2;
    y = r;
}

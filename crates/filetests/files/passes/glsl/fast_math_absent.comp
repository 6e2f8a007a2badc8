// test pass fast-math --unchanged
// A shader without masks of fast math gets no mode.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() { y = int(float(x) * 0.3); }

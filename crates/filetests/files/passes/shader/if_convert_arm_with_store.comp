// test pass build-ssa if-convert --unchanged
// run: 0 9 -> 0 9
// run: 1 9 -> 1 1
// An if with a store stays.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() { if (x > 0) y = 1; }

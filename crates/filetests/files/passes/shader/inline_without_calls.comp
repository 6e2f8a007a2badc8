// test pass inline --unchanged
// A shader without calls stays as it is.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() { y = x; }

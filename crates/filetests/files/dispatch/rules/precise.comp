// test run
// run: 1.000244140625 1.00048828125 -> 1.000244140625 1.00048828125 0.0
// A precise product is rounded before it is added.
#version 450
layout(binding = 0) buffer Data { float x, square, rest; };
void main() { precise float difference = x * x - square; rest = difference; }

// test pass build-ssa dead-constructs --unchanged
// run: 1 -> 1 5
// A loop that reads a buffer may be waiting for another invocation.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    while (x == 0) {}
    y = 5;
}

// test pass build-ssa dead-constructs --unchanged
// A loop that reads shared memory may be waiting for another invocation.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
shared int ready;
void main() {
    while (ready == 0) {}
    y = 5;
}

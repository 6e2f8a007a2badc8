// test pass build-ssa dead-constructs
// not: branch
// No loop can wait for a buffer that is read-only and not coherent.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
layout(binding = 1) readonly buffer List { int next[]; };
void main() {
    for (int i = 0; i != 7; i = next[i]) {}
    y = 5;
}

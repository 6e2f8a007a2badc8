// test pass build-ssa dead-constructs --unchanged
// run: 3 -> 3 3
// A loop with a store stays.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    for (int i = 0; i < v; i++) y++;
}

// test pass build-ssa dead-constructs --unchanged
// run: 1 -> 1 0
// run: 0 -> 0 5
// An `if` that only returns decides whether a later store runs.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    if (x > 0) return;
    y = 5;
}

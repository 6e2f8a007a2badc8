// test pass build-ssa dead-constructs --unchanged
// A loop without a way out stays, or the store after it would run.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    if (x > 0) for (;;) {}
    y = 5;
}

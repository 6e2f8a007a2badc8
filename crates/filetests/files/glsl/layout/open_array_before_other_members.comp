// test write spirv
// check: %B 0 Offset 0$
// check: %B 1 Offset 16$
// check: %B 2 Offset 24$
// check: %B 3 Offset 28$
// An array without a size that is not the last member is sized by its indices.
#version 450
layout(binding = 0) buffer B {
    float a[];
    vec2 b[];
    int c;
    int rest[];
};
void main() { a[2] = b[0].x + rest[c]; }

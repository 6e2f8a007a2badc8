// test error
// An explicit offset cannot lie inside the member before.
#version 450
layout(binding = 0) uniform U { vec4 a; layout(offset = 8) float b; };
                                                                 ^ error: overlaps
void main() {}

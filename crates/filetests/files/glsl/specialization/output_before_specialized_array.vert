// test link --auto-locate
// output: vert: >b 0, >a 1
// An array that the host may lengthen can be the last output.
#version 460
layout(constant_id = 0) const int n = 2;
out vec4 b, a[n];
void main() {}

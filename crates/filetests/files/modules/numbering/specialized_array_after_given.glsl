// test link
// output: vert: >b 3, >a 4
// output: frag: <b 3, <a 4, >c 0
// An array that the host may lengthen is placed after every given location.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
out vec4 a[n];
layout(location = 3) out vec4 b[1];
void main() {}

#pragma MSP stage(fragment)
void main() { out vec4 c = a[1] + b[0]; }

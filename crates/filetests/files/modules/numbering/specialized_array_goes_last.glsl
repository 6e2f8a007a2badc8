// test link
// output: vert: >b 0, >a 1
// output: frag: <b 0, <a 1, >c 0
// test link specialize=n=5
// output: vert: >a 0, >b 5
// output: frag: <a 0, <b 5, >c 0
// An array that the host may lengthen is placed last, until it is specialized.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
out vec4 a[n];
out vec4 b[1];
void main() {}

#pragma MSP stage(fragment)
void main() { out vec4 c = a[1] + b[0]; }

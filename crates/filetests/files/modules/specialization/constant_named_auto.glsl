// test reflect
// check: "id": 3,
// A constant named `auto` takes the place of the keyword.
const int auto = 3;
layout(constant_id = auto) const int x = 0;

#pragma MSP stage(vertex)
void main() { gl_PointSize = x; }

// test link
// output: vert: >Data 0
// output: geom: <Data 0, >Data 0
// output: frag: <Data 0, >x 0
// test write glsl stage=geom
// check: in Data { vec3 a; int b; mat2 c; } ends[2]
// check: ends[1].a
// Blocks link by name, and so do their members, in any order.
#pragma MSP stage(vertex)
out Data { vec3 a; int b; mat2 c; } data;
void main() {}

#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
in Data { mat2 c; vec3 a; } ends[];
out Data { vec3 a; int b; } data;
void main() { data.a = ends[1].a * ends[0].c[0].x; }

#pragma MSP stage(fragment)
float b;
in Data { vec3 a; };
void main() { out vec3 x = a + b; }

// test error
// check: needs an instance name
// A block needs an instance name to become an array of vertices.
#pragma MSP stage(vertex)
out B { float m; };
void main() {}

#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
void main() { m; }
// ==== test error
test.glsl:8:15: error: a geometry shader gets `B` for each vertex, so the block needs an instance name
    8 | void main() { m; }
      |               ^
test.glsl:2:5: note: the output is here
    2 | out B { float m; };
      |     ^

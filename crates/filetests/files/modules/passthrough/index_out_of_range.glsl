// test error
// check: out of range
// The index of `passthrough` names a vertex of the primitive.
#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
void main() { passthrough[2]; }
// ==== test error
test.glsl:4:27: error: the index 2 is out of range for 2 vertices
    4 | void main() { passthrough[2]; }
      |                           ^

// test error
// check: must be an integer
// The index of `passthrough` is an integer.
#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
void main() { passthrough[0.5]; }
// ==== test error
test.glsl:4:27: error: an index must be an integer, not `float`
    4 | void main() { passthrough[0.5]; }
      |                           ^^^

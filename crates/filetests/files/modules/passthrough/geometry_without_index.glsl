// test error
// check: `passthrough[0];`
// A geometry stage's `passthrough` needs an index.
#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
void main() { passthrough; }
// ==== test error
test.glsl:4:15: error: this stage has inputs for each vertex; say which, as in `passthrough[0];`
    4 | void main() { passthrough; }
      |               ^^^^^^^^^^^

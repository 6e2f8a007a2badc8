// test error
// check: test.glsl:5:15
// then: redeclared without it
// An error in the code that `passthrough` stands for is reported at the statement.
#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
in gl_PerVertex { float gl_PointSize; } gl_in[];
void main() { passthrough[0]; }
// ==== test error
test.glsl:5:15: error: `passthrough` copies `gl_Position`, but `gl_in` was redeclared without it
    5 | void main() { passthrough[0]; }
      |               ^^^^^^^^^^^

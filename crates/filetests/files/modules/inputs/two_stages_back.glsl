// test error
// check: unknown variable `own`
// A name is pulled only from one stage back.
#pragma MSP stage(vertex)
in float copied;
out Named { float a; } named;
out Bare { float b, c; };
out float own;
void main() { passthrough; }

#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
void main() {}

#pragma MSP stage(fragment)
void main() { own; }
// ==== test error
test.glsl:14:15: error: unknown variable `own`
   14 | void main() { own; }
      |               ^^^

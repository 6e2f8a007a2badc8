// test link
// output: vert: >i 0, >d 1, >p 2, >captured 4, >Mixed 5, >a 9, >w 10
// output: frag: <i 0, <d 1, <p 2, <captured 4, <Mixed 5, <a 9, <w 10, >x 0
// test write glsl stage=frag
// check: location = 9, component = 2) noperspective centroid in vec2 a
// check: flat in int i
// check: ) flat in double d
// check: flat in Pair p
// check: { float f; flat uint u; }
// not: xfb
// check: constant_id = 0
// A pulled input has the type and qualifiers of its output, but for transform feedback. Integers
// and doubles become flat.
layout(constant_id = 0) const int n = 1;

#pragma MSP stage(vertex)
struct Pair { int x; vec2 y; };
layout(location = 9, component = 2) noperspective centroid out vec2 a;
out int i;
noperspective out double d;
out Pair p;
layout(xfb_buffer = 1, xfb_offset = 0) out float captured;
out Mixed { float f; uint u; };
out float w[n * 2];
void main() {}

#pragma MSP stage(fragment)
void main() { out float x = a.x + i + float(d) + p.y.x + captured + f + w[1]; }

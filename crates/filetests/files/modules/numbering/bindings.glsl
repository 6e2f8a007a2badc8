// test link
// output: vert:
// output: frag:
// test link --preserve-bindings
// output: vert: first 0.0, Both 0.1, many 0.2, Own 0.3, other 1.0
// output: frag: first 0.0, Both 0.1, many 0.2, last 0.4, other 1.0
// Bindings are numbered once for the module. Unused resources leave a stage unless they are
// preserved.
import base;
uniform sampler2D many[8];
layout(set = 1) uniform sampler2D other;

#pragma MSP stage(fragment)
layout(binding = 1) uniform Both { float x; };
uniform sampler2D last;
void main() {}

#pragma MSP stage(vertex)
uniform Both { float x; };
buffer Own { float y; };
void main() {}
// ==== file base.glsl
uniform sampler2D first;
layout(push_constant) uniform Push { float z; };

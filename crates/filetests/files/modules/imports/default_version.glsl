// test write glsl stage=frag
// check: 0.5, 460.0, 460.0
// The file is preprocessed once, from top to bottom, and an import's own version does not count.
import old;

#pragma MSP stage(vertex)
#define HALF 0.5
void main() {}

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(HALF, __VERSION__, V, 1); }
// ==== file old.glsl
#version 330
const int V = __VERSION__;
buffer B { int x; };

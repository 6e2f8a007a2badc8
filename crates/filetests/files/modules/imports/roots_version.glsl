// test write glsl stage=frag
// check: 450.0, 450.0
// The root's version holds for its imports.
#version 450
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

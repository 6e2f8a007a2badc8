// test write glsl stage=vert
// check: return 2.0
// check: return 5.0
// not: return 1.0
// test write glsl stage=frag
// check: return 3.0
// not: return 2.0
// check: location = 0) out float old
// An override replaces a function for every call, in the stages that have the override.
import middle;

#pragma MSP stage(fragment)
const float late = 3.0;
override float f() { return late; }
override void main() { out float old = a + g(); }
// ==== file base.glsl
virtual float f() { return 1.0; }
float f();
float f(int x) { return 5.0; }
float g() { return f() + f(0); }

#pragma MSP stage(vertex)
void main() { out float a = g(); }

#pragma MSP stage(fragment)
virtual void main() { out vec4 old = vec4(g()); }
// ==== file middle.glsl
import base;
override float f() { return 2.0; }

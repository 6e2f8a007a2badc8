// test write glsl stage=vert
// check: return 4.0
// The first body of a virtual prototype needs no `override`.
import base;
float f() { return 4.0; }
// ==== file base.glsl
layout(constant_id = 0) const bool calls = true;
virtual float f();

#pragma MSP stage(vertex)
void main() { if (calls) out float a = f(); }

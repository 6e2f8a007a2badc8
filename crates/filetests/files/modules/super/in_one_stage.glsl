// test write glsl stage=vert
// check: return 3.0
// not: super_f
// test write glsl stage=frag
// check: float super_f()
// then: return 3.0
// then: return super_f() * 2.0
// An override in a stage's section replaces the shared body for that stage alone.
virtual float f() { return 3.0; }

#pragma MSP stage(vertex)
void main() { gl_Position = vec4(f()); }

#pragma MSP stage(fragment)
override float f() { return super.f() * 2.0; }
void main() { out float pixel = f(); }

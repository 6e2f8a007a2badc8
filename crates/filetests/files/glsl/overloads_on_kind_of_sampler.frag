// test write spirv -O
// check: OpConstant %int 221$
// Overloads may differ in the kind of a sampler, which SPIR-V does not tell apart.
#version 450
layout(binding = 0) uniform sampler plain;
layout(binding = 1) uniform samplerShadow shadows[2];
int f(sampler s) { return 1; }
int f(samplerShadow s) { return 20; }
int g(samplerShadow s) { return 10 * f(s); }
layout(location = 0) out int x;
void main() { x = f(plain) + f(shadows[1]) + g(shadows[0]); }

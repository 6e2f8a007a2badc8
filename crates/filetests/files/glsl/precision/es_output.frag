// test write spirv
// check: OpDecorate %pixel RelaxedPrecision
// GLSL ES is taken with its precision.
#version 310 es
layout(location = 0) out mediump vec4 pixel;
void main() { pixel = vec4(0.25); }

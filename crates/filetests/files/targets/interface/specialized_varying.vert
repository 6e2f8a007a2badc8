// test target wgsl hlsl msl glsl300es
// check: weights_2
// not: weights_3
// An input that is taken apart keeps its default length.
#version 450
layout(constant_id = 0) const int COUNT = 3;
layout(location = 0) in float weights[COUNT];
void main() { gl_Position = vec4(weights[0], weights[2], 0.0, 1.0); }

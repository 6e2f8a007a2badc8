// test run
// run: -0.375 0.125 0.25 0.6875 1.0 1.375 -> 0.0 0.0 4.0 20.0 32.0 32.0
// image 1: r32f 4x1 0.0 8.0 16.0 32.0
// run: -0.375 0.125 0.25 0.6875 1.0 1.375 -> 16.0 0.0 4.0 20.0 16.0 8.0
// image 1: r32f 4x1 0.0 8.0 16.0 32.0
// sampler 1: linear repeat
// run: -0.375 0.125 0.25 0.6875 1.0 1.375 -> 8.0 0.0 4.0 20.0 32.0 16.0
// image 1: r32f 4x1 0.0 8.0 16.0 32.0
// sampler 1: linear mirror
// run: -0.375 0.125 0.26 0.6875 1.01 1.375 -> 16.0 0.0 8.0 16.0 0.0 8.0
// image 1: r32f 4x1 0.0 8.0 16.0 32.0
// sampler 1: nearest repeat
// Texel centres are at (i + 0.5) / size, and the sampler says what lies between and beyond them.
#version 450
layout(local_size_x = 6) in;
layout(binding = 0) buffer Data { float x[]; };
layout(binding = 1) uniform sampler2D ramp;
void main() { x[gl_LocalInvocationIndex] = textureLod(ramp, vec2(x[gl_LocalInvocationIndex], 0.5), 0).x; }

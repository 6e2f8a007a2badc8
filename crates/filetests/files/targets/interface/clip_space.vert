// test target glsl300es glsl330 --gl-depth
// check: gl_Position.z =
// test target wgsl hlsl hlsl50 msl --flip-y
// check: .y
// test target glsl300es
// check: precision highp float;
// check: precision highp int;
// not: gl_Position.z =
// Depth and Y are changed only on request, and whichever way the shader ends.
#version 450
layout(location = 0) in vec4 position;
void main() {
    gl_Position = position;
    if (position.w > 2.0) return;
    gl_Position *= 2.0;
}

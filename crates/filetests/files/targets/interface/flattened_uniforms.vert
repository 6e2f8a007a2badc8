// test target glsl300es glsl330 --flatten-uniforms
// check: vec4 Camera[5];
// A uniform block becomes one array of vectors.
#version 450
layout(binding = 0) uniform Camera { mat4 view; vec2 shift; int layer; };
layout(location = 0) in vec4 position;
void main() { gl_Position = view * position + vec4(shift, layer, 0.0); }

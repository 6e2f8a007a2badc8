// test target glsl300es
// not: buffer
// What no code uses is dropped and not refused.
#version 450
layout(binding = 0) buffer Spare { float spare; };
layout(location = 0) out vec4 color;
void main() { color = vec4(1.0); }

// test target glsl300es glsl330 glsl310es glsl430
// check: sampler2D albedo_soft
// check: sampler2D albedo_sharp
// test target wgsl hlsl hlsl50 msl
// not: albedo_soft
// OpenGL gets a combined sampler for each pair in use.
#version 450
layout(binding = 0) uniform texture2D albedo;
layout(binding = 1) uniform sampler soft;
layout(binding = 2) uniform sampler sharp;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 color;
void main() { color = texture(sampler2D(albedo, soft), at) - texture(sampler2D(albedo, sharp), at); }

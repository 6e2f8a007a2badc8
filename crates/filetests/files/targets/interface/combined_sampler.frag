// test target glsl300es glsl330 glsl310es glsl430
// check: sampler2D albedo
// test target wgsl
// check: @group(1) @binding(2)
// check: @group(1) @binding(502)
// check: texture_depth_2d
// test target hlsl
// check: register(t2, space1)
// check: register(s2, space1)
// test target hlsl50
// check: register(t2)
// test target msl
// check: [[texture(2)]]
// check: [[sampler(2)]]
// check: depth2d
// A combined sampler is split where the language has none, also as an argument, and a compared one is a depth texture.
#version 450
layout(set = 1, binding = 2) uniform sampler2D albedo;
layout(set = 1, binding = 3) uniform sampler2DShadow shadows;
layout(location = 0) in vec3 at;
layout(location = 0) out vec4 color;
vec4 fetch(sampler2D map) { return texture(map, at.xy); }
void main() { color = fetch(albedo) * texture(shadows, at); }

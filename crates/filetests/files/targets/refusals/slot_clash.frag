// test target msl
// test target hlsl50
// refused: `near` (set 0, binding 1) and `far` (set 1, binding 1) both need ... --bindings=packed
// test target wgsl hlsl
// test target msl hlsl50 glsl430 --packed
// Two sets with the same binding clash where there are no groups, unless the slots are packed.
#version 450
layout(set = 0, binding = 1) uniform sampler2D near;
layout(set = 1, binding = 1) uniform sampler2D far;
layout(location = 0) out vec4 color;
void main() { color = texture(near, vec2(0.5)) + texture(far, vec2(0.5)); }

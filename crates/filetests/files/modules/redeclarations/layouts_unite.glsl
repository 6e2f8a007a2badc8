// test write glsl stage=frag
// check: set = 1, binding = 5
// Layout qualifiers are united, and the later of two counts.
layout(set = 1, binding = 2) uniform sampler2D t;
layout(binding = 5) uniform sampler2D t;

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(texture(t, vec2(0))); }

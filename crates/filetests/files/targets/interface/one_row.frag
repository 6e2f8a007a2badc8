// test target msl
// check: depth2d<float> shadow
// check: float2(input.at.x, 0.5)
// check: / float(ramp.get_width())
// Metal has no 1D depth texture, and no offset in a 1D texture.
#version 450
layout(binding = 0) uniform sampler1DShadow shadow;
layout(binding = 1) uniform sampler1D ramp;
layout(location = 0) in vec3 at;
layout(location = 0) out vec4 color;
void main() {
    color = vec4(texture(shadow, at));
    color += textureOffset(ramp, at.y, 2);
}

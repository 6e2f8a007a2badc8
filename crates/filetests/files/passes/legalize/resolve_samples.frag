// test pass scalarize expose-offsets resolve-samples
// count 7: read.0
// On a texel's centre a sample is one read, between two texels it is two, and anywhere else four.
#version 450
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) out vec4 color;
void main() {
    vec2 step = 1.0 / vec2(40, 20), at = gl_FragCoord.xy * step;
    color.x = texture(picture, at + vec2(2, 0) * step).x;
    color.y = texture(picture, at + vec2(0, 1.25) * step).x;
    color.z = texture(picture, at * at).x;
    color.w = 1.0;
}

// test pass scalarize expose-offsets resolve-samples relax-arithmetic
// count 2: read.
// count 0: fdiv
// Only the precise product keeps the read behind its 0, and no division is left.
#version 450
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) out vec4 color;
void main() {
    vec4 texel = texture(picture, gl_FragCoord.xy / vec2(40, 20));
    precise float kept = texel.z * 0.0;
    color = vec4(dot(texel.xy, vec2(2, 0)), kept, gl_FragCoord.x / 3.0, 0);
}

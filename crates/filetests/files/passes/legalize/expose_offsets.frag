// test pass initialize-locals initialize-privates count-jumps scalarize expose-offsets
// count 2: sample.0
// The loop is unrolled, and its offsets are read from the table.
#version 450
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) out vec4 color;
const float offsets[] = { -1.0, 2.0 };
void main() {
    float sum = 0.0;
    for (int i = 0; i < 2; i++) sum += texture(picture, (gl_FragCoord.xy + offsets[i]) / vec2(40, 20)).x;
    color = vec4(sum);
}

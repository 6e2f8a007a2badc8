// test write glsl --glslc vulkan=1.1
// count 8: mediump
// test translate --glslc --annotate vulkan=1.1
// check: OpFMul
// not: OpFMul ... RelaxedPrecision
// Precision qualifiers are kept. `wide * wide` stays `highp`, even when `-O` has removed its
// variable.
#version 450
struct Light { mediump vec3 color; float range; };
layout(binding = 0) uniform mediump sampler2D photo;
layout(binding = 1) uniform Scene { Light light; mediump float gain; };
layout(location = 0) in mediump vec4 tint;
layout(location = 0) out mediump vec4 pixel;
mediump float twice(mediump float x) { return x + x; }
void main() {
    mediump float dim = twice(gain);
    float wide = tint.x;
    pixel = texture(photo, tint.xy) * dim + light.color.x + wide * wide;
}
// ==== test write glsl --glslc vulkan=1.1
#version 460

struct Light {
    mediump vec3 color;
    float range;
};

layout(set = 0, binding = 1, std140) uniform Scene {
    Light light;
    mediump float gain;
};

layout(set = 0, binding = 0) uniform mediump sampler2D photo;
layout(location = 0) in mediump vec4 tint;
layout(location = 0) out mediump vec4 pixel;

mediump float twice(mediump float x) {
    return x + x;
}

void main() {
    mediump float dim = twice(gain);
    float wide = tint.x;
    pixel = texture(photo, tint.xy) * dim + light.color.x + wide * wide;
}

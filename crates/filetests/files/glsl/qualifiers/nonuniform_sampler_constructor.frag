// test write spirv --annotate
// test write spirv --annotate -O
// check: OpSampledImage ... NonUniform
// A sampler that is made of a non-uniform texture is non-uniform.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D maps[];
layout(binding = 1) uniform sampler linear;
layout(location = 0) flat in uint slot;
layout(location = 0) out vec4 pixel;
void main() {
    pixel = texture(sampler2D(maps[nonuniformEXT(slot)], linear), vec2(0.5));
}

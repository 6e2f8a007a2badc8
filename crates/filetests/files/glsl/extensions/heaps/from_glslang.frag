// test translate --glslc
// check: BuiltIn ResourceHeapEXT
// check: OpBufferPointerEXT
// check: OpImageSampleImplicitLod
// glslang's untyped pointers are read, optimized and written again.
#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap) buffer Samples { uint count; float values[]; } samples[];
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    colour = texture(sampler2D(textures[3], samplers[2]), uv);
    samples[7].values[samples[1].count] = colour.x;
}

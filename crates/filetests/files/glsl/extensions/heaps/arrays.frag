// test translate
// check: BuiltIn ResourceHeapEXT
// check: BuiltIn SamplerHeapEXT
// check: ArrayStrideIdEXT
// check: OpBufferPointerEXT
// check: OpArrayLength
// check: OpUntypedImageTexelPointerEXT
// check: NonUniform
// not: Binding
// Arrays of each kind of descriptor lie over the two heaps.
#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap, r32ui) uniform uimage2D counters[];
layout(descriptor_heap) uniform Material { vec4 tint; } materials[];
layout(descriptor_heap) buffer Samples { uint count; float values[]; } samples[];
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint index;
layout(location = 0) out vec4 colour;
void main() {
    colour = texture(sampler2D(textures[nonuniformEXT(index)], samplers[2]), uv) * materials[5].tint;
    samples[7].count = samples[7].values.length() + imageAtomicAdd(counters[9], ivec2(uv), 1u);
}

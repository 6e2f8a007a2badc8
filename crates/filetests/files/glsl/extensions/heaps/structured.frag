// test translate
// check: OpMemberDecorateIdEXT ... OffsetIdEXT
// check: OpConstantSizeOfEXT
// check: OpBufferPointerEXT
// A heap mixes descriptors with plain data, at an offset that a push constant gives.
#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_structured_descriptor_heap : require
layout(push_constant) uniform Push { uint start; } push;
layout(buffer_type) readonly buffer Light { vec4 colour; };
struct Material { texture2D albedo; vec4 tint; };
layout(heap_offset = push.start) resourceheap Scene {
    uint count;
    Light light;
    mat3 turn;
    layout(descriptor_size = 64) texture2D lightmaps[2];
    Material materials[16];
} scene;
layout(descriptor_heap) uniform sampler samplers[];
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    colour = texture(sampler2D(scene.materials[scene.count].albedo, samplers[1]), uv);
    colour *= scene.materials[1].tint * scene.light.colour * scene.turn[1].x;
}

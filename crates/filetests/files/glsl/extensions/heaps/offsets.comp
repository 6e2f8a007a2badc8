// test write glsl
// check: layout(descriptor_size = 24) texture2D narrow[3];
// not: offset =
// test write spirv
// check: ... 1 OffsetIdEXT %uint_24$
// check: ... 2 OffsetIdEXT %uint_96$
// check: ... 3 OffsetIdEXT %uint_112$
// A descriptor is aligned to its size, and plain data has the scalar layout.
#version 460
#extension GL_EXT_structured_descriptor_heap : require
layout(binding = 0) buffer Data { double result; };
resourceheap Scene {
    uint count;
    layout(descriptor_size = 24) texture2D narrow[3];
    vec3 origin;
    double time;
} scene;
void main() { result = scene.time; }

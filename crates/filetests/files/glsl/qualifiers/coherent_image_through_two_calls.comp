// test write spirv vulkan=1.0
// check: %image Coherent
// not: VulkanMemoryModel
// An image becomes coherent through a function that passes it on.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(binding = 0) writeonly uniform image1D image;
void put(writeonly coherent image1D to) { imageStore(to, 0, vec4(1.0)); }
void on(writeonly image1D to) { put(to); }
void main() { on(image); }

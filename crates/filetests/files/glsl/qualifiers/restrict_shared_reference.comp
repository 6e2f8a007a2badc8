// test write spirv vulkan=1.0
// check: %c RestrictPointer
// not: VulkanMemoryModel
// A shared reference keeps `restrict`.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
shared restrict Cell c;
void main() { c = cell; }

// test write spirv vulkan=1.0
// check: %c RestrictPointer
// not: VulkanMemoryModel
// A parameter keeps `restrict`.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
restrict Cell get(restrict Cell c) { return c; }
void main() { get(cell).value = 1; }

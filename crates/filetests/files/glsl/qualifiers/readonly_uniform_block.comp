// test write spirv vulkan=1.0
// check: %B 0 NonWritable
// not: VulkanMemoryModel
// A uniform block keeps `readonly`.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(binding = 0) uniform highp restrict readonly B { Cell c; };
void main() {}

// test write spirv vulkan=1.0
// check: %x %int_1 Volatile
// not: VulkanMemoryModel
// A store to volatile shared memory is volatile.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
volatile shared int x;
void main() { x = 1; }

// test write spirv vulkan=1.0
// check: %B 0 Coherent
// not: VulkanMemoryModel
// Without the Vulkan memory model, any scope of coherence is `Coherent`.
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_KHR_memory_scope_semantics : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(binding = 0) subgroupcoherent buffer B { int x; };
void main() { x = 1; }

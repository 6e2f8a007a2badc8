// test write spirv -DQ=coherent
// check: %Cell 0 Coherent
// not: VulkanMemoryModel
// test write spirv -DQ=coherent -DMODEL
// check: MakePointerAvailable|NonPrivatePointer 16 %uint_5
// not: Coherent
// test write spirv -DQ=workgroupcoherent
// check: %Cell 0 Coherent
// not: VulkanMemoryModel
// test write spirv -DQ=workgroupcoherent -DMODEL
// check: MakePointerAvailable|NonPrivatePointer 16 %uint_2
// not: Coherent
// test write spirv -DQ=volatile
// check: %Cell 0 Volatile
// not: VulkanMemoryModel
// test write spirv -DQ=volatile -DMODEL
// check: Volatile|Aligned|MakePointerAvailable
// not: Coherent
// test write spirv -DQ=nonprivate
// check: %Cell 0 Coherent
// not: VulkanMemoryModel
// test write spirv -DQ=nonprivate -DMODEL
// check: Aligned|NonPrivatePointer
// not: Coherent
// A reference hands its coherence on through a function's result, in both memory models.
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_KHR_memory_scope_semantics : require
#ifdef MODEL
#pragma use_vulkan_memory_model
#endif
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
Q Cell get() { return cell; }
void main() { get().value = 1; }

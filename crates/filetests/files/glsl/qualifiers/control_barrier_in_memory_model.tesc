// test write spirv
// check: OpControlBarrier %uint_2 %uint_2 %uint_4104
// In the Vulkan memory model, a control shader's barrier orders its outputs.
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(vertices = 3) out;
void main() { barrier(); }

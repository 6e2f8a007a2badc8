// test write spirv
// count 1: OpGroupNonUniformFAdd
// A subgroup operation is one instruction.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Sums { float sums[]; };
void main() { sums[gl_LocalInvocationIndex] = subgroupInclusiveAdd(1.0); }

// test target msl vulkan=1.1
// check: simd_all(
// test target hlsl vulkan=1.1
// check: WaveActiveAllTrue(
// All invocations have one value if they all have the first one's.
#version 450
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { ivec2 v[]; };
void main() {
    ivec2 own = v[gl_LocalInvocationIndex];
    v[gl_LocalInvocationIndex] = ivec2(subgroupAllEqual(own), subgroupAllEqual(own.x > 0));
}

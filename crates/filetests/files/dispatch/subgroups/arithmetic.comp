// test run
// run: 3 1 4 2 -> 3 1 4 2 10*4 3 4 8 10 1 3 3 12 1 1 2 2 3 3 4 4 4*4
// Reductions and scans combine the invocations of a subgroup in order.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { int given[4]; int results[6][4]; };
void main() {
    uint me = gl_LocalInvocationIndex;
    int x = given[me];
    results[0][me] = subgroupAdd(x);
    results[1][me] = subgroupInclusiveAdd(x);
    results[2][me] = subgroupExclusiveMul(x);
    results[3][me] = subgroupClusteredMin(x, 2);
    results[4][me] = int(subgroupInclusiveMax(float(x)));
    results[5][me] = subgroupXor(ivec2(0, x)).y;
}

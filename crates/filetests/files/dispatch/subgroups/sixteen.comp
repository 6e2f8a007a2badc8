// test run
// run: -> 16 2 0 15 0x8000 0x7FFF 120 0 12 16 2 1 1 0xFFFE 0x1 70 18 18
// undefined: the size of a subgroup
// A subgroup is 16 consecutive invocations, and the last may have fewer.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_rotate : require
layout(local_size_x = 5, local_size_y = 4) in;
layout(binding = 0) buffer Out { uint results[2][9]; };
void main() {
    uint me = gl_LocalInvocationIndex;
    uint row[9] = uint[](
        gl_SubgroupSize, gl_NumSubgroups, gl_SubgroupID, gl_SubgroupInvocationID, gl_SubgroupGeMask.x,
        gl_SubgroupLtMask.x, subgroupAdd(me), subgroupRotate(me, 1), subgroupClusteredRotate(me, 1, 4));
    if (me == 15 || me == 17) results[me / 16] = row;
}

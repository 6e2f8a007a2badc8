// test run
// run: -> 13 12 11 10 12 13 10 11 0 10 11 12 12 13 0 0 11 10 13 12 13 12 11 10 12*4 11*4
// Each kind of shuffle reads the invocation that it names.
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint results[8][4]; };
void main() {
    uint me = gl_LocalInvocationIndex, x = 10 + me;
    results[0][me] = subgroupShuffle(x, 3 - me);
    results[1][me] = subgroupShuffleXor(x, 2);
    results[2][me] = subgroupShuffleUp(x, 1) * uint(me >= 1);
    results[3][me] = subgroupShuffleDown(x, 2) * uint(me < 2);
    results[4][me] = subgroupQuadSwapHorizontal(x);
    results[5][me] = subgroupQuadSwapDiagonal(x);
    results[6][me] = subgroupQuadBroadcast(x, 2);
    results[7][me] = uint(subgroupBroadcast(double(x), 1));
}

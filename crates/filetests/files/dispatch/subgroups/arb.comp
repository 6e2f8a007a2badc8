// test run
// run: -> 5 20 0 1 0 1 0 1 3
// undefined: whether the device has the older extensions
// The ballots and votes of the ARB extensions work on the same subgroups.
#version 450
#extension GL_ARB_shader_ballot : require
#extension GL_ARB_shader_group_vote : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint results[9]; };
void main() {
    uint me = gl_SubGroupInvocationARB;
    uint64_t even = ballotARB(me % 2 == 0);
    uint row[9] = uint[](
        uint(even), readInvocationARB(10 * me, 2), readFirstInvocationARB(me), uint(anyInvocationARB(me == 3)),
        uint(allInvocationsARB(me > 0)), uint(allInvocationsEqualARB(me < 9)), uint(even >> 32),
        uint(gl_SubGroupEqMaskARB == 4), uint(gl_SubGroupLtMaskARB));
    if (me == 2) results = row;
}

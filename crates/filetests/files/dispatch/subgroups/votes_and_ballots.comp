// test run
// run: -> 0 0 0 0 0 0 0 0 1 1 0 10 1 3 10 1 0 0 0 0 0 0 0 0 0 1 0 10 2 3 10 1
// Votes and ballots count only the invocations that are there.
#version 450
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint results[4][8]; };
void main() {
    uint me = gl_LocalInvocationIndex;
    if (me % 2 == 0) return;
    uvec4 here = subgroupBallot(true);
    results[me] = uint[](
        uint(subgroupElect()), uint(subgroupAll(me % 2 == 1) && subgroupAllEqual(me % 2)), uint(subgroupAny(me == 2)), here.x,
        subgroupBallotInclusiveBitCount(here), subgroupBallotFindMSB(here), subgroupBroadcastFirst(10 * me),
        uint(subgroupInverseBallot(here) && !subgroupBallotBitExtract(here, 2)));
}

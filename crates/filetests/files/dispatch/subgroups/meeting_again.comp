// test run
// run: -> 1 2 4 8 15*4 3 3 12 12 1501 1402 1204 808
// Invocations meet after a loop and at its continue target, but not in the block before a break.
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint results[4][4]; };
uint here() { return subgroupBallot(true).x; }
void main() {
    uint me = gl_LocalInvocationIndex;
    for (uint i = 0; ; i++) {
        if (i == me) { results[0][me] = here(); break; }
    }
    results[1][me] = here();
    if (me < 2) results[2][me] = here(); else results[2][me] = here();
    uint skipping = 0, together = 0;
    for (uint i = 0; i <= me; together = here(), i++) {
        if (i < me) continue;
        skipping = here();
    }
    results[3][me] = 100 * together + skipping;
}

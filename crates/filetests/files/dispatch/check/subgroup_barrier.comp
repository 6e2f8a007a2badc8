// test run
// run: ->
// finds: 13: race on shared memory: invocation (16, 0, 0) of workgroup (0, 0, 0) reads `tile[0]`, and invocation (0, 0, 0) writes it with no barrier between (16 times)
// A subgroup's barrier orders its own invocations, and no others.
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
shared uint tile[32];
uint seen;
void main() {
    uint me = gl_LocalInvocationIndex;
    tile[me] = me;
    subgroupBarrier();
    seen = tile[me ^ 1];
    // Both subgroups read what the first has written.
    subgroupBarrier();
    seen = tile[me % 16];
}

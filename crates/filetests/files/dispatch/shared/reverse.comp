// test run
// run: -> 39 26 13 0 139 126 113 100
// groups: 2
// After a barrier, each invocation sees what those of other subgroups have written.
#version 450
layout(local_size_x = 40) in;
layout(binding = 0) buffer Out { uint seen[]; };
shared uint tile[40];
void main() {
    uint me = gl_LocalInvocationIndex;
    tile[me] = 100 * gl_WorkGroupID.x + me;
    barrier();
    if (me % 13 == 0) seen[4 * gl_WorkGroupID.x + me / 13] = tile[39 - me];
}

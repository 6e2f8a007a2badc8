// test run
// run: -> 0 1 100 101 2 3 102 103 200 201 300 301 202 203 302 303 400 401 500 501 402 403 502 503
// groups: 2 1 3
// Each invocation of a grid of workgroups has its own ids, in which x runs fastest.
#version 450
layout(local_size_x = 2, local_size_y = 2) in;
layout(binding = 0) buffer Out { uint ids[3][2][4]; };
void main() {
    uvec3 at = gl_GlobalInvocationID;
    uint group = gl_WorkGroupID.z * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    ids[at.z][gl_LocalInvocationID.y][at.x] = 100 * group + gl_LocalInvocationIndex;
}

// test target
// run: 0 0 -> 2 3
// groups: 2 3
// HLSL has no built-in for the number of workgroups, so a uniform block supplies it.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint v[]; };
void main() {
    if (gl_WorkGroupID == uvec3(0)) {
        v[0] = gl_NumWorkGroups.x;
        v[1] = gl_NumWorkGroups.y;
    }
}

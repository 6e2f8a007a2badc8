// test run
// run: -> 1*8
// groups: 2
// finds: 10: uninitialized shared memory: invocation (3, 0, 0) of workgroup (1, 0, 0) reads `tile[3]`, which nothing has written
// What an earlier workgroup has written does not count, but an initializer does.
#version 450
#extension GL_EXT_null_initializer : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint seen[]; };
shared uint tile[4], zero = {};
void main() {
    uint me = gl_LocalInvocationIndex;
    if (gl_GlobalInvocationID.x < 7) tile[me] = 0;
    barrier();
    seen[gl_GlobalInvocationID.x] = tile[me] + zero + 1;
}

// test run
// run: 5 -> 5 40
// finds: 5: a barrier that only some reach: invocation (0, 0, 0) of workgroup (0, 0, 0) waits here, but invocation (16, 0, 0) does not (35 times)
// run: 32 -> 32 40
// finds: 5: a barrier that only some reach: invocation (0, 0, 0) of workgroup (0, 0, 0) waits here, but invocation (32, 0, 0) does not (8 times)
// run: 40 -> 40 40
// A barrier that only some reach is found, whether a subgroup parts or not, and does not hang.
#version 450
layout(local_size_x = 40) in;
layout(binding = 0) buffer Data { uint limit, ended; };
void main() {
    if (gl_LocalInvocationIndex < limit) barrier();
    atomicAdd(ended, 1);
}

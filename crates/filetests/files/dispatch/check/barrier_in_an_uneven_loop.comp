// test run
// run: -> 48
// finds: 6: a barrier that only some reach: invocation (0, 0, 0) of workgroup (0, 0, 0) waits here, but invocation (16, 0, 0) does not (16 times)
// Some invocations take a loop with a barrier more often than others.
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint trips; };
void main() {
    for (uint i = gl_LocalInvocationIndex; i < 48; i += 32) {
        barrier();
        atomicAdd(trips, 1);
    }
}

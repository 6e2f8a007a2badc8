// test run
// run: -> 48
// finds: 4: a barrier that only some reach: invocation (0, 0, 0) of workgroup (0, 0, 0) waits here, but invocation (16, 0, 0) does not (16 times)
// A barrier in a function is another barrier in each call.
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint sum; };
void add(uint n) { barrier(); atomicAdd(sum, n); }
void main() {
    if (gl_LocalInvocationIndex < 16) add(1); else add(2);
}

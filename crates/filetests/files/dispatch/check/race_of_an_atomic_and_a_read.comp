// test run
// run: ->
// finds: 9: race on shared memory: invocation (1, 1, 0) of workgroup (0, 0, 0) reads `counts.total`, and invocation (0, 0, 0) atomically updates it with no barrier between
// Atomic operations do not race with each other, but they do with a plain read.
#version 450
layout(local_size_x = 2, local_size_y = 2) in;
shared struct { uint other, total; } counts;
uint seen;
void main() {
    if (gl_LocalInvocationIndex == 0) counts.total = 0;
    barrier();
    atomicAdd(counts.total, 1);
    if (gl_LocalInvocationIndex == 3) seen = counts.total;
}

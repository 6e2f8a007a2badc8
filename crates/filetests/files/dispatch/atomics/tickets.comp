// test run
// run: -> 48 2*24
// groups: 2
// Each invocation gets an old value of its own, from shared memory as from a buffer.
#version 450
layout(local_size_x = 24) in;
layout(binding = 0) buffer Data { uint next; uint taken[24]; };
shared uint counter;
void main() {
    if (gl_LocalInvocationIndex == 0) counter = 0;
    barrier();
    atomicAdd(taken[atomicAdd(counter, 1)], 3);
    atomicAdd(taken[atomicAdd(next, 1) / 2], -1);
    if (gl_WorkGroupID.x == 0) atomicAdd(taken[gl_LocalInvocationIndex], -2);
}

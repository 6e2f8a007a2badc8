// test run
// run: 0 0 0 -1 0 -1 0 0 0 -> 1770 -30 29 0 59 0 -1 60 1
// groups: 3
// Atomic operations on a buffer combine the values of all invocations, and just one exchange wins.
#version 450
layout(local_size_x = 20) in;
layout(binding = 0) buffer Data { int sum, least, most; uint lowest, highest, all, some; int owner; uint winners; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    atomicAdd(sum, int(id));
    atomicMin(least, int(id) - 30);
    atomicMax(most, int(id) - 30);
    atomicMin(lowest, id);
    atomicMax(highest, id);
    atomicAnd(all, ~(1u << id % 32));
    atomicOr(some, 1u << id % 32);
    if (atomicCompSwap(owner, 0, 60) == 0) atomicXor(winners, 1u);
}

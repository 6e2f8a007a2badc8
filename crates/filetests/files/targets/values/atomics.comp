// test target
// run: 0 0 5 0 -> 10 3 6 4
// Memory that atomics touch is also read and written plainly, and a compare-and-swap never fails by chance.
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint sum, largest, swapped, seen; };
shared uint arrivals;
void main() {
    uint id = gl_LocalInvocationIndex;
    if (id == 0u) arrivals = 0u;
    barrier();
    atomicAdd(sum, id + 1u);
    atomicMax(largest, id);
    atomicAdd(arrivals, 1u);
    barrier();
    if (id == 0u) seen = arrivals + atomicCompSwap(swapped, 5u, 6u) - 5u;
}

// test target glsl310es glsl430 wgsl hlsl msl
// run: 1 2 -> 2 1
// A barrier stands under a condition that all invocations read from shared memory.
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { int v[]; };
shared bool swaps;
shared int cells[2];
void main() {
    uint id = gl_LocalInvocationIndex;
    if (id == 0u) swaps = v[0] > 0;
    barrier();
    if (swaps) {
        cells[id] = v[id];
        barrier();
        v[id] = cells[id ^ 1u];
    }
}

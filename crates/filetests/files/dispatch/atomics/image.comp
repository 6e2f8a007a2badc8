// test run
// run: ->
// image 0: r32i 2x2 100 0 0 -50 -> 140 45 50 19
// Atomic operations reach the texels of an image.
#version 450
layout(local_size_x = 20) in;
layout(binding = 0, r32i) uniform iimage2D counts;
void main() {
    int me = int(gl_LocalInvocationIndex);
    if (me % 4 < 3) imageAtomicAdd(counts, ivec2(me % 2, me / 2 % 2), me);
    else imageAtomicMax(counts, ivec2(1), me);
}

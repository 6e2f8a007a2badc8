// test write spirv
// count 1: OpAtomicUMax
// run: -> 28 29 30 31
// An atomic operation sees the stores of all invocations.
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Tally { uint bins[4]; };
void main() {
    atomicMax(bins[gl_LocalInvocationIndex & 3u], gl_LocalInvocationIndex);
}

// test asm isa=avx512
// run: 3 0 1 2 -> 2 3 0 1
// check: gather
// An index from memory has no known shape. The lanes whose index is outside are left out of the gather.
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint values[]; };
void main() {
    uint value = values[values[gl_LocalInvocationIndex]];
    barrier();
    values[gl_LocalInvocationIndex] = value;
}

// test asm isa=avx512
// run: 0 37 255 256 -> 300 337 555 300
// count 8: vpermi2d
// The index is known to lie within 256 words, so 16 vectors hold all that it can reach.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint values[4]; };
shared uint table[1024];
void main() {
    for (uint at = gl_LocalInvocationIndex; at < 1024; at += 16) table[at] = at;
    barrier();
    uint found = table[300 + (values[gl_LocalInvocationIndex & 3] & 255)];
    barrier();
    if (gl_LocalInvocationIndex < 4) values[gl_LocalInvocationIndex] = found;
}

// test lane isa=avx512
// run: -> 15
// not: yield
// A workgroup that fits one gang is always in step, so its barrier costs nothing.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Out { uint result; };
shared uint tile[16];
void main() {
    tile[gl_LocalInvocationIndex] = gl_LocalInvocationIndex;
    barrier();
    if (gl_LocalInvocationIndex == 0) result = tile[15];
}

// test lane
// run: -> 63
// check: yield
// A workgroup of several gangs runs them in turns, from one barrier to the next.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Out { uint result; };
shared uint tile[64];
void main() {
    tile[gl_LocalInvocationIndex] = gl_LocalInvocationIndex;
    barrier();
    if (gl_LocalInvocationIndex == 0) result = tile[63];
}

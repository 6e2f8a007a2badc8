// test asm isa=neon
// run: -> 31
// check: br x17
// not: dmb
// One thread runs all gangs of a workgroup in turns, so they see each other's stores anyway.
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Out { uint result; };
shared uint tile[32];
void main() {
    tile[gl_LocalInvocationIndex] = gl_LocalInvocationIndex;
    memoryBarrierShared();
    barrier();
    if (gl_LocalInvocationIndex == 0) result = tile[31];
}

// test run
// run: -> 0x04030201
// undefined: whether the device has explicit layouts in shared memory
// Shared blocks are views of the same memory.
#version 450
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint result; };
shared Bytes { uint8_t bytes[8]; };
shared Words { uint words[2]; };
void main() {
    bytes[4 + gl_LocalInvocationIndex] = uint8_t(1 + gl_LocalInvocationIndex);
    barrier();
    if (gl_LocalInvocationIndex == 0) result = words[1];
}

// test run
// run: 0.5 0.0 0.0 -> 95.5 -4.5 5.0
// undefined: whether the device has atomic operations on floats
// Floats are added, and their least and greatest are found, atomically.
#version 450
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
layout(local_size_x = 20) in;
layout(binding = 0) buffer Data { float sum, least, most; };
void main() {
    float x = 0.5 * gl_LocalInvocationIndex;
    atomicAdd(sum, x);
    atomicMin(least, x - 4.5);
    atomicMax(most, x - 4.5);
}

// test run
// run: u64 1 0 0 -> u64 0x13FFFFFFED i64 -81604378624 u64 0x1300000013
// A 64-bit atomic operation carries between its halves, and compares them together.
#version 450
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 20) in;
layout(binding = 0) buffer Data { uint64_t sum; int64_t least; uint64_t most; };
void main() {
    uint64_t me = gl_LocalInvocationIndex;
    atomicAdd(sum, 0xFFFFFFFFul);
    atomicMin(least, -int64_t(me << 32));
    atomicMax(most, me << 32 | me);
}

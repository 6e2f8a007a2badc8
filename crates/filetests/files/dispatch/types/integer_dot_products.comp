// test run
// run: i8 1 -2 3 -128 5 6 -7 2 -> i8 1 -2 3 -128 5 6 -7 2 i32 -284 2532 484 -2147483648 -1
// undefined: whether the device has integer dot products
// Dot products extend each operand by its own sign, and their sums saturate.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
layout(binding = 0) buffer Data { int a, b, signed_, unsigned_, mixed, least; uint most; };
void main() {
    signed_ = dotEXT(unpack8(a), unpack8(b));
    unsigned_ = int(dotPacked4x8EXT(uint(a), uint(b)));
    mixed = dotPacked4x8EXT(a, uint(b));
    least = dotPacked4x8AccSatEXT(a, b, -2147483600);
    most = dotAccSatEXT(unpack8(uint(a)), unpack8(uint(b)), 0xFFFFFF00u);
}

// test translate
// test translate --glslc
// check: OpTypeFloat 8 Float8E4M3EXT
// check: OpTypeFloat 8 Float8E5M2EXT
// count 1: SaturatedToLargestFloat8NormalConversionEXT
// check: 0x1.cp+8
// A saturating conversion stays apart from the plain one of the same value.
#version 450
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { vec2 wide; fe4m3vec2 plain; fe4m3vec2 clamped; floate4m3_t greatest; floate5m2_t other; uint8_t bits; };
void main() {
    vec2 value = wide;
    plain = fe4m3vec2(value);
    fe4m3vec2 result;
    saturatedConvertEXT(result, value);
    clamped = result;
    greatest = floate4m3_t(448.0);
    wide.x = uintBitsToFloate5m2EXT(bits);
    other = floate5m2_t(value.y);
}

// test translate
// test translate --glslc
// check: OpCapability Float4EXT
// check: OpCapability Float6EXT
// check: OpCapability Float8UnsignedE8M0EXT
// check: OpCapability MXInt8EXT
// check: OpBitcastExtractEXT
// Numbers of 4 and 6 bits are unpacked from bytes, and scaled by a power of 2.
#version 450
#extension GL_EXT_float_e2m1 : require
#extension GL_EXT_float_e2m3 : require
#extension GL_EXT_float_ue8m0 : require
#extension GL_EXT_float_mxint8 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { vec4 result; u8vec4 bytes; uint8_t scale; uint shift; };
void main() {
    vec2 pair = vec2(unpackFloat2xfe2m1EXT(bytes.x));
    vec4 upper = vec4(bitcastExtractfe2m1EXT(bytes, shift));
    vec4 six = vec4(unpackFloat4xfe2m3EXT(bytes.yzw));
    float fixed_point = float(uintBitsToFloatmxint8EXT(bytes.w));
    result = (pair.xyxy + upper + six + fixed_point) * float(uintBitsToFloatue8m0EXT(scale));
}

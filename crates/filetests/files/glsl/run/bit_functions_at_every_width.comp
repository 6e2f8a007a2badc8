// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*9 -> 1 7 1 0x6000 -2 35 37 5 -1
// The bit functions work on 8, 16 and 64 bits, where SPIR-V has them only for 32.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { int one; int out_[]; };
void main() {
    int8_t b = int8_t(-3 * one);
    uint16_t s = uint16_t(6 * one);
    int64_t l = int64_t(40 * one) << 32;
    out_[0] = bitCount(b);
    out_[1] = findMSB(b);
    out_[2] = int(bitfieldReverse(s));
    out_[3] = bitfieldExtract(b, 1, 3);
    out_[4] = int(findLSB(l));
    out_[5] = int(findMSB(-l));
    out_[6] = int(bitCount(l + 7));
    out_[7] = int(findLSB(l - l));
}

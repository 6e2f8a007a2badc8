// test translate
// test translate --glslc
// count 1: SaturatedToLargestFloat8NormalConversionEXT
// Folding this conversion as a plain one would give a NaN in place of 448.
#version 450
#extension GL_EXT_float_e4m3 : require
layout(binding = 0) buffer Data { floate4m3_t clamped; };
void main() {
    float large = 1000.0;
    floate4m3_t result;
    saturatedConvertEXT(result, large);
    clamped = result;
}

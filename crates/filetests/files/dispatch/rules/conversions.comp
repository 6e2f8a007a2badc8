// test run
// run: 1.0e10 -1.0e10 0x7FC00000 -> 1.0e10 -1.0e10 0x7FC00000 2147483647 -2147483648 0 -1 0 0 127 0
// undefined: conversions out of range
// A float saturates when it is converted, and a NaN gives 0.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { float high, low, nan; int results[8]; };
void main() {
    results = int[](int(high), int(low), int(nan), int(uint(high)), int(uint(low)), int(uint(nan)), int(int8_t(high)), int(uint16_t(low)));
}

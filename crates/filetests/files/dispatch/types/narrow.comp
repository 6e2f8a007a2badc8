// test run
// run: u8 200 100 0 0 i16 -30000 300 f16 1.5 2048.0 -> u8 200 100 44 228 i16 -15000 24464 f16 2.25 2052.0 i32 -56
// Narrow integers wrap at their own width, and halves round to even in memory.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { u8vec4 bytes; i16vec2 shorts; f16vec2 halves; int widened; };
void main() {
    bytes.z = bytes.x + bytes.y;
    bytes.w = uint8_t(int8_t(bytes.x) >> 1);
    shorts = i16vec2(shorts.x / 2s, shorts.y * shorts.y);
    halves = f16vec2(halves.x * halves.x, halves.y + 3.0hf);
    widened = int8_t(bytes.x);
}

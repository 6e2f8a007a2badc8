// test error
// A compact float has no arithmetic, and one of 4 bits has no address.
#version 450
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e2m1 : require
layout(binding = 0) buffer Data { bfloat16_t a; float wide; };
shared floate2m1_t nibble;
void main() {
    a = a + a;
    a = wide;
    floate2m1_t narrow = floate2m1_t(wide);
}
// ==== test error
test.comp:5:20: error: shared memory cannot hold `floate2m1_t`
    5 | shared floate2m1_t nibble;
      |                    ^^^^^^
test.comp:7:11: error: `+` does not apply to `bfloat16_t` and `bfloat16_t`
    7 |     a = a + a;
      |           ^
test.comp:8:7: error: expected `bfloat16_t`, found `float`
    8 |     a = wide;
      |       ^
      = write `bfloat16_t(...)` to convert it
test.comp:9:26: error: only a constant can be converted to `floate2m1_t`
    9 |     floate2m1_t narrow = floate2m1_t(wide);
      |                          ^^^^^^^^^^^

// test run
// run: i64 -10000000000 3 f64 2.0 -> i64 -10000000000 3 f64 1.4142135623730951 i64 -30000000000 -3333333333 -1250000000 f64 -3333333333.3333335 i64 1414213562373
// 64-bit integers and doubles keep all their bits.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { int64_t a, b; double x; int64_t product, quotient, shifted; double ratio; int64_t digits; };
void main() {
    x = sqrt(x);
    product = a * b;
    quotient = a / b;
    shifted = a >> b;
    ratio = double(a) / double(b);
    digits = int64_t(x * 1e12lf);
}

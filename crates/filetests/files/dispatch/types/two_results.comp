// test run
// run: -1 2 -6.5 -> -1 2 -6.5 1 1 3 1 1 -2 -1 -2 -0.5 -6.0 -0.8125 3
// Functions with two results give both.
#version 450
layout(binding = 0) buffer Data {
    uint a, b; float x;
    uint sum, carry, difference, borrow, high, low; int signed_high, signed_low; float fraction, whole, mantissa; int exponent;
};
void main() {
    sum = uaddCarry(a, b, carry);
    difference = usubBorrow(b, a, borrow);
    umulExtended(a, b, high, low);
    imulExtended(int(a), int(b), signed_high, signed_low);
    fraction = modf(x, whole);
    mantissa = frexp(x, exponent);
}

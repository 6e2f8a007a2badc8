// test link --freeze
// output: frag: >x 1
// test error specialize=n=0
// check: size cannot be 0
// test error
// check: cannot depend on a specialization constant
// A constant that has been specialized can be a location, a case or a size.
layout(constant_id = 0) const int n = 1;

#pragma MSP stage(fragment)
layout(location = n) out float x;
void main() { switch (int(x)) { case n: x = float[n](2.0)[0]; } }
// ==== test error specialize=n=0
test.glsl:5:51: error: an array's size cannot be 0
    5 | void main() { switch (int(x)) { case n: x = float[n](2.0)[0]; } }
      |                                                   ^
// ==== test error
test.glsl:4:19: error: a layout qualifier's value cannot depend on a specialization constant
    4 | layout(location = n) out float x;
      |                   ^

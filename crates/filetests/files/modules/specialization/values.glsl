// test write glsl stage=frag
// check: constant_id = 7) const uint u = 2u
// check: constant_id = 1728851429) const bool b
// test write glsl stage=frag --freeze
// not: constant_id
// check: vec3(0.0, -1.0, 5.0)
// check: vec3(2.0, 0.5, 0.25)
// test write glsl stage=frag specialize=b=2 specialize=i=9 specialize=i=true specialize=u=3.0 specialize=d=4
// not: constant_id
// check: vec3(1.0, 1.0, 5.0)
// check: vec3(3.0, 0.5, 4.0)
// test error specialize=bb=1
// check: no constant `bb`
// then: did you mean `b`
// test error specialize=u=-1
// check: `u` has the type
// then: cannot be
// test error specialize=i=0.5
// check: `i` has the type
// then: cannot be
// test error specialize=i=2147483648
// check: `i` has the type
// then: cannot be
// test error specialize=f=1e60
// check: `f` has the type
// then: cannot be
// Without values, constants stay specializable. With any, all become ordinary, and each value must
// fit its type.
layout(constant_id = auto) const bool b = false;
layout(constant_id = auto) const int i = -1, j = 5;
layout(constant_id = 7) const uint u = 2u;
layout(constant_id = 8) const float f = 0.5;
layout(constant_id = 9) const double d = 0.25;

#pragma MSP stage(fragment)
void main() {
    out vec3 x = vec3(b, i, j);
    out vec3 y = vec3(u, f, d);
}
// ==== test error specialize=bb=1
test.glsl:1:1: error: there is no constant `bb` with a `constant_id` to specialize
    1 | layout(constant_id = auto) const bool b = false;
      | ^
      = did you mean `b`?
// ==== test error specialize=u=-1
test.glsl:3:36: error: `u` has the type `uint`, and cannot be -1
    3 | layout(constant_id = 7) const uint u = 2u;
      |                                    ^
// ==== test error specialize=i=0.5
test.glsl:2:38: error: `i` has the type `int`, and cannot be 0.5
    2 | layout(constant_id = auto) const int i = -1, j = 5;
      |                                      ^
// ==== test error specialize=i=2147483648
test.glsl:2:38: error: `i` has the type `int`, and cannot be 2147483648
    2 | layout(constant_id = auto) const int i = -1, j = 5;
      |                                      ^
// ==== test error specialize=f=1e60
test.glsl:4:37: error: `f` has the type `float`, and cannot be 1e60
    4 | layout(constant_id = 8) const float f = 0.5;
      |                                     ^

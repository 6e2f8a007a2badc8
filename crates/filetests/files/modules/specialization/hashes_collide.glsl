// test error
// check: is taken
// then: this has it
// Two names with one hash cannot both have an automatic id.
#pragma MSP stage(vertex)
layout(constant_id = auto) const int costarring = 0;
void main() {}

#pragma MSP stage(fragment)
layout(constant_id = auto) const int liquid = 0;
void main() {}
// ==== test error
test.glsl:6:38: error: the `constant_id` 1582148253 is taken
    6 | layout(constant_id = auto) const int liquid = 0;
      |                                      ^^^^^^
test.glsl:2:38: note: this has it
    2 | layout(constant_id = auto) const int costarring = 0;
      |                                      ^^^^^^^^^^

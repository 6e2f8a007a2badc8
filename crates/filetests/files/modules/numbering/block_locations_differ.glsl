// test error
// check: other locations
// then: the output is here
// A block has the same locations at both ends.
#pragma MSP stage(vertex)
layout(location = 0) out B { float x; };
void main() {}

#pragma MSP stage(fragment)
layout(location = 1) in B { float x; };
void main() {}
// ==== test error
test.glsl:6:25: error: `B` has other locations in the vertex stage
    6 | layout(location = 1) in B { float x; };
      |                         ^
test.glsl:2:26: note: the output is here
    2 | layout(location = 0) out B { float x; };
      |                          ^

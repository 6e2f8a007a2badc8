// test error
// check: test.glsl:6:33
// then: the set 0 here, but 1
// then: test.glsl:2:33
// The stages must agree on a set.
#pragma MSP stage(vertex)
layout(set = 1) uniform sampler r;
void main() {}

#pragma MSP stage(fragment)
layout(set = 0) uniform sampler r;
void main() {}
// ==== test error
test.glsl:6:33: error: `r` has the set 0 here, but 1 in the vertex stage
    6 | layout(set = 0) uniform sampler r;
      |                                 ^
test.glsl:2:33: note: that declaration is here
    2 | layout(set = 1) uniform sampler r;
      |                                 ^

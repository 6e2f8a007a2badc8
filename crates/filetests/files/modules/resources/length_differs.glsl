// test error
// check: test.glsl:6:19
// then: `sampler2D[3]`
// then: test.glsl:2:19
// The stages must agree on the length of an array of resources.
#pragma MSP stage(vertex)
uniform sampler2D r[2];
void main() {}

#pragma MSP stage(fragment)
uniform sampler2D r[3];
void main() {}
// ==== test error
test.glsl:6:19: error: `r` is a `sampler2D[3]` here, but a `sampler2D[2]` in the vertex stage
    6 | uniform sampler2D r[3];
      |                   ^
test.glsl:2:19: note: that declaration is here
    2 | uniform sampler2D r[2];
      |                   ^

// test error
// check: test.glsl:6:19
// then: is a `sampler3D` here, but a `sampler2D` in the vertex stage
// then: test.glsl:2:19
// The stages must agree on the type of a sampler.
#pragma MSP stage(vertex)
uniform sampler2D r;
void main() {}

#pragma MSP stage(fragment)
uniform sampler3D r;
void main() {}
// ==== test error
test.glsl:6:19: error: `r` is a `sampler3D` here, but a `sampler2D` in the vertex stage
    6 | uniform sampler3D r;
      |                   ^
test.glsl:2:19: note: that declaration is here
    2 | uniform sampler2D r;
      |                   ^

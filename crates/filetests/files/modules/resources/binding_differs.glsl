// test error
// check: test.glsl:6:37
// then: the binding 2 here, but 1
// then: test.glsl:2:37
// The stages must agree on a binding.
#pragma MSP stage(vertex)
layout(binding = 1) uniform sampler r;
void main() {}

#pragma MSP stage(fragment)
layout(binding = 2) uniform sampler r;
void main() {}
// ==== test error
test.glsl:6:37: error: `r` has the binding 2 here, but 1 in the vertex stage
    6 | layout(binding = 2) uniform sampler r;
      |                                     ^
test.glsl:2:37: note: that declaration is here
    2 | layout(binding = 1) uniform sampler r;
      |                                     ^

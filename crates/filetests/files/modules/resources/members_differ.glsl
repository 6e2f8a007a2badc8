// test error
// check: test.glsl:6:9
// then: other members
// then: test.glsl:2:9
// The stages must agree on the members of a block.
#pragma MSP stage(vertex)
uniform R { float x; };
void main() {}

#pragma MSP stage(fragment)
uniform R { int x; };
void main() {}
// ==== test error
test.glsl:6:9: error: `R` has other members or another layout here than in the vertex stage
    6 | uniform R { int x; };
      |         ^
test.glsl:2:9: note: that declaration is here
    2 | uniform R { float x; };
      |         ^

// test error
// check: test.glsl:6:23
// then: another layout
// then: test.glsl:2:8
// The stages must agree on the packing of a block.
#pragma MSP stage(vertex)
buffer R { float x[2]; };
void main() {}

#pragma MSP stage(fragment)
layout(std140) buffer R { float x[2]; };
void main() {}
// ==== test error
test.glsl:6:23: error: `R` has other members or another layout here than in the vertex stage
    6 | layout(std140) buffer R { float x[2]; };
      |                       ^
test.glsl:2:8: note: that declaration is here
    2 | buffer R { float x[2]; };
      |        ^

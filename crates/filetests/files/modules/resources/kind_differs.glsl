// test error
// check: test.glsl:6:8
// then: a storage buffer here, but a uniform buffer
// then: test.glsl:2:9
// The stages must agree on the kind of a buffer.
#pragma MSP stage(vertex)
uniform R { float x; };
void main() {}

#pragma MSP stage(fragment)
buffer R { float x; };
void main() {}
// ==== test error
test.glsl:6:8: error: `R` is a storage buffer here, but a uniform buffer in the vertex stage
    6 | buffer R { float x; };
      |        ^
test.glsl:2:9: note: that declaration is here
    2 | uniform R { float x; };
      |         ^

// test error
// check: not as an output
// then: declared here
// An output in a function cannot take the name of a plain global.
#pragma MSP stage(vertex)
vec2 a;
void main() { out vec2 a = a; }
// ==== test error
test.glsl:3:24: error: `a` is already declared, and not as an output
    3 | void main() { out vec2 a = a; }
      |                        ^
test.glsl:2:6: note: it was declared here
    2 | vec2 a;
      |      ^

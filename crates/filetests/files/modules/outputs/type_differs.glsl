// test error
// check: is a `vec2`, not a `vec3`
// then: declared here
// An output in a function has the type of an earlier one of that name.
#pragma MSP stage(vertex)
out vec2 a;
void main() { out vec3 a; }
// ==== test error
test.glsl:3:24: error: the output `a` is a `vec2`, not a `vec3`
    3 | void main() { out vec3 a; }
      |                        ^
test.glsl:2:10: note: it was declared here
    2 | out vec2 a;
      |          ^

// test error
// check: `a` is a `vec4` here
// then: `vec3`
// then: the output is here
// A member of an input block has the type of the output's.
#pragma MSP stage(vertex)
out Data { vec3 a; int b; mat2 c; } data;
void main() {}

#pragma MSP stage(fragment)
in Data { vec4 a; };
void main() {}
// ==== test error
test.glsl:6:16: error: `a` is a `vec4` here, but the vertex stage writes a `vec3`
    6 | in Data { vec4 a; };
      |                ^
test.glsl:2:17: note: the output is here
    2 | out Data { vec3 a; int b; mat2 c; } data;
      |                 ^

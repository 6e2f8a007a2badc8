// test error
// check: has no member `z`
// then: the output is here
// A member of an input block must exist in the output.
#pragma MSP stage(vertex)
out Data { vec3 a; int b; mat2 c; } data;
void main() {}

#pragma MSP stage(fragment)
in Data { vec3 z; };
void main() {}
// ==== test error
test.glsl:6:16: error: the output block `Data` has no member `z`
    6 | in Data { vec3 z; };
      |                ^
test.glsl:2:37: note: the output is here
    2 | out Data { vec3 a; int b; mat2 c; } data;
      |                                     ^^^^

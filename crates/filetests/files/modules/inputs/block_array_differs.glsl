// test error
// check: `Data[2]` here
// An array of blocks does not link to a single one.
#pragma MSP stage(vertex)
out Data { vec3 a; int b; mat2 c; } data;
void main() {}

#pragma MSP stage(fragment)
in Data { vec3 a; } two[2];
void main() {}
// ==== test error
test.glsl:6:21: error: `Data` is a `Data[2]` here, but the vertex stage writes a `Data`
    6 | in Data { vec3 a; } two[2];
      |                     ^^^
test.glsl:2:37: note: the output is here
    2 | out Data { vec3 a; int b; mat2 c; } data;
      |                                     ^^^^

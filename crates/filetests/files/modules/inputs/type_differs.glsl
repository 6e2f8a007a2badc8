// test error
// check: test.glsl:8:9
// then: `c` is a `vec3` here, but the vertex stage writes a `vec2`
// then: test.glsl:4:10
// An input has the type of its output, and the error shows both.
#pragma MSP stage(vertex)
layout(location = 2) out float a;
layout(location = 3) out float b;
out vec2 c;
void main() {}

#pragma MSP stage(fragment)
in vec3 c;
void main() {}
// ==== test error
test.glsl:8:9: error: `c` is a `vec3` here, but the vertex stage writes a `vec2`
    8 | in vec3 c;
      |         ^
test.glsl:4:10: note: the output is here
    4 | out vec2 c;
      |          ^

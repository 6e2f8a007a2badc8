// test error
// check: a block here
// then: writes a variable
// A block does not link to a variable.
#pragma MSP stage(vertex)
layout(location = 2) out float a;
layout(location = 3) out float b;
out vec2 c;
void main() {}

#pragma MSP stage(fragment)
layout(location = 3) in B { float b; };
void main() {}
// ==== test error
test.glsl:8:25: error: `B` is a block here, but the vertex stage writes a variable
    8 | layout(location = 3) in B { float b; };
      |                         ^
test.glsl:3:32: note: the output is here
    3 | layout(location = 3) out float b;
      |                                ^

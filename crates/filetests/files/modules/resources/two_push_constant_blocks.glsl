// test error
// check: only one push constant block
// A stage uses only one block of push constants.
layout(push_constant) uniform A { float a; };
layout(push_constant) uniform B { float b; };

#pragma MSP stage(vertex)
void main() { gl_PointSize = a + b; }
// ==== test error
test.glsl:2:31: error: a stage can use only one push constant block, and the vertex stage uses two
    2 | layout(push_constant) uniform B { float b; };
      |                               ^
test.glsl:1:31: note: the other is here
    1 | layout(push_constant) uniform A { float a; };
      |                               ^

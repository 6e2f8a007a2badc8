// test error
// check: linked to the same output
// Two inputs cannot link to one output.
#pragma MSP stage(vertex)
layout(location = 2) out float a;
layout(location = 3) out float b;
out vec2 c;
void main() {}

#pragma MSP stage(fragment)
layout(location = 3) in float x;
in float b;
void main() {}
// ==== test error
test.glsl:9:10: error: another input is linked to the same output
    9 | in float b;
      |          ^
test.glsl:8:31: note: it is here
    8 | layout(location = 3) in float x;
      |                               ^

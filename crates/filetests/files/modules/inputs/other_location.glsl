// test error
// check: no output
// then: another location
// An input with a location does not link by name to an output with another.
#pragma MSP stage(vertex)
layout(location = 2) out float a;
layout(location = 3) out float b;
out vec2 c;
void main() {}

#pragma MSP stage(fragment)
layout(location = 7) in float a;
void main() { out float x = a; }
// ==== test error
test.glsl:8:31: error: the vertex stage has no output for the input `a`
    8 | layout(location = 7) in float a;
      |                               ^
test.glsl:2:32: note: this has its name, but another location
    2 | layout(location = 2) out float a;
      |                                ^

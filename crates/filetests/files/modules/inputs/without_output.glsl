// test error
// check: no output for the input `d`
// An input that is used needs an output.
#pragma MSP stage(vertex)
layout(location = 2) out float a;
layout(location = 3) out float b;
out vec2 c;
void main() {}

#pragma MSP stage(fragment)
in float d;
void main() { float unused = d; }
// ==== test error
test.glsl:8:10: error: the vertex stage has no output for the input `d`
    8 | in float d;
      |          ^
      = did you mean `a`?

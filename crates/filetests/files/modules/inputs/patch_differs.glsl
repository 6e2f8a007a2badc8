// test error
// check: `patch` in both stages
// `patch` stands at both ends of a link or at neither.
#pragma MSP stage(tess_control)
layout(vertices = 1) out;
patch out float p;
void main() {}

#pragma MSP stage(tess_eval)
layout(quads) in;
in float p[];
void main() {}
// ==== test error
test.glsl:8:10: error: `p` must be `patch` in both stages or in neither
    8 | in float p[];
      |          ^
test.glsl:3:17: note: the output is here
    3 | patch out float p;
      |                 ^

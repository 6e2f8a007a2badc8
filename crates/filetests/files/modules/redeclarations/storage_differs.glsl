// test error
// check: test.glsl:3:11
// then: with `out`, but had `in`
// then: test.glsl:2:10
// A redeclaration keeps its storage qualifier.
#pragma MSP stage(vertex)
in float a;
out float a;
void main() {}
// ==== test error
test.glsl:3:11: error: `a` is declared again with `out`, but had `in`
    3 | out float a;
      |           ^
test.glsl:2:10: note: it was first declared here
    2 | in float a;
      |          ^

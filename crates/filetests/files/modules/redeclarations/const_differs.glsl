// test error
// check: with no storage qualifier, but had `const`
// A redeclaration keeps `const`.
#pragma MSP stage(vertex)
const float a = 1.0;
float a;
void main() {}
// ==== test error
test.glsl:3:7: error: `a` is declared again with no storage qualifier, but had `const`
    3 | float a;
      |       ^
test.glsl:2:13: note: it was first declared here
    2 | const float a = 1.0;
      |             ^

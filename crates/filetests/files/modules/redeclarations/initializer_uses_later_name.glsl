// test error
// check: unknown variable `b`
// A redeclaration merges into the first, so its initializer sees only what comes before that.
#pragma MSP stage(vertex)
float a = 1.0;
float b = 2.0;
float a = b;
void main() {}
// ==== test error
test.glsl:4:11: error: unknown variable `b`
    4 | float a = b;
      |           ^

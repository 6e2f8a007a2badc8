// test error
// check: unknown variable `typo`
// A shared function that no stage uses is still checked.
float f() { return typo; }

#pragma MSP stage(vertex)
void main() {}

#pragma MSP stage(fragment)
void main() {}
// ==== test error
test.glsl:1:20: error: unknown variable `typo`
    1 | float f() { return typo; }
      |                    ^^^^

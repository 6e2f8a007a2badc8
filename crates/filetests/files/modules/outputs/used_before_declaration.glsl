// test error
// check: unknown variable `a`
// An output in a function is not known before its declaration.
#pragma MSP stage(vertex)
void main() {
    a = 1.0;
    out float a;
}
// ==== test error
test.glsl:3:5: error: unknown variable `a`
    3 |     a = 1.0;
      |     ^

// test error
// check: already declared
// A local cannot be redeclared.
#pragma MSP stage(vertex)
void f() {
    int x;
    int x;
}
void main() {}
// ==== test error
test.glsl:4:9: error: `x` is already declared in this scope
    4 |     int x;
      |         ^
test.glsl:3:9: note: it was declared here
    3 |     int x;
      |         ^

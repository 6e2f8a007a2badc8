// test error
// check: `float`
// A stage's function that nothing calls is still checked.
#pragma MSP stage(vertex)
void f() { int x = 1.5; }
void main() {}
// ==== test error
test.glsl:2:20: error: expected `int`, found `float`
    2 | void f() { int x = 1.5; }
      |                    ^^^
      = write `int(...)` to convert it

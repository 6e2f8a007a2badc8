// test error
// check: unknown function `f`
// A body does not see a function that is declared after it.
#pragma MSP stage(vertex)
void main() { f(); }
void f() {}
// ==== test error
test.glsl:2:15: error: unknown function `f`
    2 | void main() { f(); }
      |               ^

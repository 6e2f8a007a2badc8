// test error
// check: unknown variable `x`
// A body does not see a variable that is declared after it.
#pragma MSP stage(vertex)
void main() { x = 1; }
int x;
// ==== test error
test.glsl:2:15: error: unknown variable `x`
    2 | void main() { x = 1; }
      |               ^

// test error
// count 2: error:
// An error in shared code is reported once, however many stages use it.
int x = y;
void f() { z; }

#pragma MSP stage(vertex)
void main() { f(); }

#pragma MSP stage(fragment)
void main() { f(); }
// ==== test error
test.glsl:1:9: error: unknown variable `y`
    1 | int x = y;
      |         ^
test.glsl:2:12: error: unknown variable `z`
    2 | void f() { z; }
      |            ^
      = did you mean `x`?

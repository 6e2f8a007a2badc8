// test error
// check: only outside functions
// An input cannot be declared in a function.
#pragma MSP stage(vertex)
void main() { in vec2 a; }
// ==== test error
test.glsl:2:18: error: this can be declared only outside functions
    2 | void main() { in vec2 a; }
      |                  ^^^^

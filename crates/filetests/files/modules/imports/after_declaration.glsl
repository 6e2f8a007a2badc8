// test error
// check: before any declaration
// Imports come before any declaration.
int x;
import ok;

#pragma MSP stage(vertex)
void main() {}
// ==== file ok.glsl
// ==== test error
test.glsl:2:1: error: `import` must stand in the shared section, before any declaration
    2 | import ok;
      | ^^^^^^

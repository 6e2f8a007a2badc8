// test error
// check: in the shared section
// Imports stand in the shared section.
#pragma MSP stage(vertex)
import ok;
void main() {}
// ==== file ok.glsl
// ==== test error
test.glsl:2:1: error: `import` must stand in the shared section, before any declaration
    2 | import ok;
      | ^^^^^^

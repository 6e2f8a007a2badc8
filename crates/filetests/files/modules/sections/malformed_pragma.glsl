// test error
// check: expected `#pragma MSP stage(NAME)`
// A malformed pragma is told its form.
#pragma MSP stage vertex
// ==== test error
test.glsl:1:13: error: expected `#pragma MSP stage(NAME)`
    1 | #pragma MSP stage vertex
      |             ^^^^^

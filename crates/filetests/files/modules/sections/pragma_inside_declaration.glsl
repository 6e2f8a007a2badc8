// test error
// check: expected `;`
// A section cannot start inside a declaration.
#pragma MSP stage(vertex)
float x

#pragma MSP stage(fragment)
;
// ==== test error
test.glsl:2:7: error: expected `;` after this
    2 | float x
      |       ^

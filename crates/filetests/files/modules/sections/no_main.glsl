// test error
// check: no stage of the module has
// Some stage needs a `main`.
#pragma MSP stage(vertex)
void main();
// ==== test error
test.glsl:1:1: error: no stage of the module has a `void main()`
    1 | #pragma MSP stage(vertex)
      | ^

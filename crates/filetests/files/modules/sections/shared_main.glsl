// test error
// check: cannot declare `main`
// The shared section has no `main`.
void main() {}

#pragma MSP stage(vertex)
// ==== test error
test.glsl:1:6: error: the shared section cannot declare `main`
    1 | void main() {}
      |      ^^^^
      = start a stage first, as with `#pragma MSP stage(fragment)`

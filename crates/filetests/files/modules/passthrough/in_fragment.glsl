// test error
// check: not available in fragment
// A fragment stage has nothing to pass through to.
#pragma MSP stage(fragment)
void main() { passthrough; }
// ==== test error
test.glsl:2:15: error: `passthrough` is not available in fragment shaders
    2 | void main() { passthrough; }
      |               ^^^^^^^^^^^

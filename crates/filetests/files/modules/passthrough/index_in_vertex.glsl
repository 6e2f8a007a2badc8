// test error
// check: test.glsl:2:15
// then: just one vertex
// A vertex stage's `passthrough` takes no index.
#pragma MSP stage(vertex)
void main() { passthrough[0]; }
// ==== test error
test.glsl:2:15: error: this stage has just one vertex; write `passthrough;`
    2 | void main() { passthrough[0]; }
      |               ^^^^^^^^^^^

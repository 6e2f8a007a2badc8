// test error
// check: cannot stand in the shared section
// A shared function has no `passthrough`.
void f() { passthrough; }

#pragma MSP stage(vertex)
void main() { f(); }
// ==== test error
test.glsl:1:12: error: `passthrough` declares outputs, so it cannot stand in the shared section
    1 | void f() { passthrough; }
      |            ^^^^^^^^^^^

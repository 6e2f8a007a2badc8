// test error
// check: `main` already has a body
// A stage has one `main`.
#pragma MSP stage(vertex)
void f(int x) {}
void main() {}
void main() { f(1); }
// ==== test error
test.glsl:4:6: error: `main` already has a body; only an `override` can replace it, and only if it is `virtual`
    4 | void main() { f(1); }
      |      ^^^^
test.glsl:3:6: note: it was declared here
    3 | void main() {}
      |      ^^^^

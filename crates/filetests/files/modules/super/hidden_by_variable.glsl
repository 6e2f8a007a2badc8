// test error
// check: `super` is declared
// A variable hides the keyword.
virtual void f(int a) {}
override void f(int super) { super.f(1); }
#pragma MSP stage(compute)
void main() { f(1); }
// ==== test error
test.glsl:2:30: error: `super` is declared, so it cannot call a replaced body here
    2 | override void f(int super) { super.f(1); }
      |                              ^^^^^
test.glsl:2:21: note: it was declared here
    2 | override void f(int super) { super.f(1); }
      |                     ^^^^^

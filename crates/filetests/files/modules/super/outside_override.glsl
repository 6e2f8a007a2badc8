// test error
// check: only in the body of an `override`
// Only an override has a body to call.
virtual void f(int a) { super.f(a); }
#pragma MSP stage(compute)
void main() { f(1); }
// ==== test error
test.glsl:1:25: error: `super` can be used only in the body of an `override`
    1 | virtual void f(int a) { super.f(a); }
      |                         ^^^^^

// test error
// check: has no body to call
// A `virtual` prototype leaves nothing to call.
virtual void f(int a);
override void f(int a) { super.f(a); }
#pragma MSP stage(compute)
void main() { f(1); }
// ==== test error
test.glsl:2:32: error: the `f` that this overrides has no body to call
    2 | override void f(int a) { super.f(a); }
      |                                ^
test.glsl:1:14: note: it was declared here
    1 | virtual void f(int a);
      |              ^

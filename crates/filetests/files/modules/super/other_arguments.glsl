// test error
// check: cannot take `(vec2)`
// `super` does not reach the other overloads.
void f(vec2 a) {}
virtual void f(int a) {}
override void f(int a) { super.f(vec2(a)); }
#pragma MSP stage(compute)
void main() { f(1); }
// ==== test error
test.glsl:3:32: error: the `f` that this overrides cannot take `(vec2)`
    3 | override void f(int a) { super.f(vec2(a)); }
      |                                ^
test.glsl:2:14: note: it was declared here
    2 | virtual void f(int a) {}
      |              ^

// test error
// check: only an `override` can replace it
// A second body needs `override`.
#pragma MSP stage(vertex)
virtual void f(int x) {}
void f(int x) {}
void main() { f(1); }
// ==== test error
test.glsl:3:6: error: `f` already has a body; only an `override` can replace it, and only if it is `virtual`
    3 | void f(int x) {}
      |      ^
test.glsl:2:14: note: it was declared here
    2 | virtual void f(int x) {}
      |              ^

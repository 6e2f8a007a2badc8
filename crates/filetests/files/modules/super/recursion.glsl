// test error
// check: recursive
// A call by name in the replaced body means the override.
virtual void f(int a) { f(a); }
override void f(int a) { super.f(a); }
#pragma MSP stage(compute)
void main() { f(1); }
// ==== test error
test.glsl:1:25: error: this call makes `f` recursive, which GLSL forbids
    1 | virtual void f(int a) { f(a); }
      |                         ^

// test error
// check: no `f` with these parameters to override
// An override has the parameters of a virtual function.
#pragma MSP stage(vertex)
virtual void f(int x) {}
override void f(uint x) {}
void main() { f(1); }
// ==== test error
test.glsl:3:15: error: there is no `f` with these parameters to override
    3 | override void f(uint x) {}
      |               ^
test.glsl:2:14: note: there is this one
    2 | virtual void f(int x) {}
      |              ^

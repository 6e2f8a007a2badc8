// test error
// check: other qualifiers
// An override has the qualifiers of its virtual function.
#pragma MSP stage(vertex)
virtual void f(int x) {}
override void f(const int x) {}
void main() { f(1); }
// ==== test error
test.glsl:3:15: error: `f` was declared with other qualifiers on its parameters
    3 | override void f(const int x) {}
      |               ^
test.glsl:2:14: note: it was declared here
    2 | virtual void f(int x) {}
      |              ^

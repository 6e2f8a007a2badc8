// test error
// check: another result
// An override has the result of its virtual function.
#pragma MSP stage(vertex)
virtual void f(int x) {}
override int f(int x) { return x; }
void main() { f(1); }
// ==== test error
test.glsl:3:14: error: `f` was declared with another result; overloads must differ in their parameters
    3 | override int f(int x) { return x; }
      |              ^
test.glsl:2:14: note: it was declared here
    2 | virtual void f(int x) {}
      |              ^

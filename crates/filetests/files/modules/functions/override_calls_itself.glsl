// test error
// check: recursive
// Without `super`, an override that names itself calls itself.
#pragma MSP stage(vertex)
virtual void f(int x) {}
override void f(int x) { f(x); }
void main() { f(1); }
// ==== test error
test.glsl:3:26: error: this call makes `f` recursive, which GLSL forbids
    3 | override void f(int x) { f(x); }
      |                          ^

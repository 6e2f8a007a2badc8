// test error
// check: not `virtual`
// then: declared here
// Only a virtual function can be overridden.
#pragma MSP stage(vertex)
void f(int x) {}
override void f(int x) {}
void main() { f(1); }
// ==== test error
test.glsl:3:15: error: `f` is not `virtual`, so it cannot be overridden
    3 | override void f(int x) {}
      |               ^
test.glsl:2:6: note: it was declared here
    2 | void f(int x) {}
      |      ^

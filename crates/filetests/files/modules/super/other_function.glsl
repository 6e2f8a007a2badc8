// test error
// check: only `super.f`
// An override can call only the body that it replaces itself.
virtual void g() {}
virtual void f(int a) {}
override void f(int a) { super.g(); }
#pragma MSP stage(compute)
void main() { f(1); }
// ==== test error
test.glsl:3:32: error: this overrides `f`, so it can call only `super.f`
    3 | override void f(int a) { super.g(); }
      |                                ^

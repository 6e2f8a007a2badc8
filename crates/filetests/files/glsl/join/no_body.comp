// test error --join
// check: never defined
// A function that is called needs a body in some file.
#version 450
void f(int a);
void main() { f(1); }
// ==== file b.comp
#version 450
void f(float a) {}
// ==== test error --join
test.comp:3:15: error: `f` is declared, but never defined
    3 | void main() { f(1); }
      |               ^

// test error --join
// check: unknown function `f`
// A file sees nothing of the others.
#version 450
void f() {}
// ==== file b.comp
#version 450
void main() { f(); }
// ==== test error --join
b.comp:2:15: error: unknown function `f`
    2 | void main() { f(); }
      |               ^

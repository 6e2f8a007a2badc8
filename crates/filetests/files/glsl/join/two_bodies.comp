// test error --join
// check: already has a body in another file
// A function has one body, even if nothing calls it.
#version 450
void f() {}
void main() {}
// ==== file b.comp
#version 450
void f() {}
// ==== test error --join
b.comp:2:6: error: `f` already has a body in another file
    2 | void f() {}
      |      ^
test.comp:2:6: note: it is here
    2 | void f() {}
      |      ^

// test error --join
// check: GLSL ES cannot
// ES and desktop GLSL do not mix.
#version 450
void main() {}
// ==== file b.comp
#version 310 es
void f() {}
// ==== test error --join
b.comp:2:1: error: GLSL ES cannot be joined with desktop GLSL
    2 | void f() {}
      | ^^^^
test.comp:2:1: note: the other file starts here
    2 | void main() {}
      | ^^^^

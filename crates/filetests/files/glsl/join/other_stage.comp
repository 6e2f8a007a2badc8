// test error --join
// check: cannot be joined
// The files have one stage.
#version 450
void main() {}
// ==== file b.frag
#version 450
void f() {}
// ==== test error --join
b.frag:2:1: error: this fragment shader cannot be joined with a compute shader
    2 | void f() {}
      | ^^^^
test.comp:2:1: note: the other file starts here
    2 | void main() {}
      | ^^^^

// test error --join
// check: other `in` and `out`
// A prototype has the directions of its definition.
#version 450
void f(out int a);
void main() {}
// ==== file b.comp
#version 450
void f(int a) {}
// ==== test error --join
test.comp:2:6: error: `f` is defined with other `in` and `out` qualifiers
    2 | void f(out int a);
      |      ^
b.comp:2:6: note: the definition is here
    2 | void f(int a) {}
      |      ^

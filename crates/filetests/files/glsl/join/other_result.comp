// test error --join
// check: another result
// A prototype has the result of its definition.
#version 450
int f();
void main() {}
// ==== file b.comp
#version 450
float f() { return 1.0; }
// ==== test error --join
test.comp:2:5: error: `f` is defined with another result
    2 | int f();
      |     ^
b.comp:2:7: note: the definition is here
    2 | float f() { return 1.0; }
      |       ^

// test error --join
// check: another initializer
// Constant initializers must be equal.
#version 450
int count = 1;
void main() {}
// ==== file b.comp
#version 450
int count = 2;
// ==== test error --join
b.comp:2:5: error: another file declares `count` with another initializer
    2 | int count = 2;
      |     ^^^^^
test.comp:2:5: note: it is here
    2 | int count = 1;
      |     ^^^^^

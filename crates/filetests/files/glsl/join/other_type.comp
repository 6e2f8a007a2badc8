// test error --join
// check: with the type `int`
// A global has one type.
#version 450
int count;
void main() {}
// ==== file b.comp
#version 450
float count;
// ==== test error --join
b.comp:2:7: error: another file declares `count` with the type `int`
    2 | float count;
      |       ^^^^^
test.comp:2:5: note: it is here
    2 | int count;
      |     ^^^^^

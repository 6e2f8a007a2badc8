// test error --join
// check: other qualifiers
// A global has one storage qualifier.
#version 450
shared int count;
void main() {}
// ==== file b.comp
#version 450
int count;
// ==== test error --join
b.comp:2:5: error: another file declares `count` with other qualifiers
    2 | int count;
      |     ^^^^^
test.comp:2:12: note: it is here
    2 | shared int count;
      |            ^^^^^

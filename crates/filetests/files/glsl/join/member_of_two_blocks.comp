// test error --join
// check: outside this block
// Two blocks cannot put one name in scope.
#version 450
layout(binding = 0) buffer Data { int x, y; };
void main() {}
// ==== file b.comp
#version 450
layout(binding = 1) buffer More { int y; };
// ==== test error --join
b.comp:2:39: error: another file declares `y` outside this block
    2 | layout(binding = 1) buffer More { int y; };
      |                                       ^
test.comp:2:42: note: it is here
    2 | layout(binding = 0) buffer Data { int x, y; };
      |                                          ^

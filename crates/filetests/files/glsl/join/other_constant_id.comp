// test error --join
// check: another `constant_id`
// A constant has one id.
#version 450
layout(constant_id = 1) const int n = 1;
void main() {}
// ==== file b.comp
#version 450
layout(constant_id = 2) const int n = 1;
// ==== test error --join
b.comp:2:35: error: another file declares `n` with another `constant_id`
    2 | layout(constant_id = 2) const int n = 1;
      |                                   ^
test.comp:2:35: note: it is here
    2 | layout(constant_id = 1) const int n = 1;
      |                                   ^

// test error --join
// check: another value
// A constant has one value.
#version 450
const vec2 size = vec2(1.0);
void main() {}
// ==== file b.comp
#version 450
const vec2 size = vec2(2.0);
// ==== test error --join
b.comp:2:12: error: another file declares `size` with another value
    2 | const vec2 size = vec2(2.0);
      |            ^^^^
test.comp:2:12: note: it is here
    2 | const vec2 size = vec2(1.0);
      |            ^^^^

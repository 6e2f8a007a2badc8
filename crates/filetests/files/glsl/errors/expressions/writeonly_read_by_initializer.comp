// test error
// check: cannot be read
// count 1: error:
// A `writeonly` member cannot be read by an initializer.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(binding = 0) writeonly buffer B {
    int x;
    bool on;
    Cell next;
    int kept[4];
};
int run() {
    int y = x;
    return 0;
}
void main() { run(); }
// ==== test error
test.comp:12:13: error: this is `writeonly`, and cannot be read
   12 |     int y = x;
      |             ^

// test error
// check: cannot be read
// count 1: error:
// A `writeonly` member cannot be read by a conditional expression.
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
int same(int y) { return y; }
int run() {
    same(on ? 1 : 2);
    return 0;
}
void main() { run(); }
// ==== test error
test.comp:13:10: error: this is `writeonly`, and cannot be read
   13 |     same(on ? 1 : 2);
      |          ^^

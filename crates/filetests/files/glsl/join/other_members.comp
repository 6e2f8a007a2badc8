// test error --join
// check: other members
// A block has the same members in each file.
#version 450
layout(binding = 0) buffer Data { int x, y; };
void main() {}
// ==== file b.comp
#version 450
layout(binding = 0) buffer Data { int x, y, z; };
// ==== test error --join
b.comp:2:28: error: another file declares `Data` with other members or another layout
    2 | layout(binding = 0) buffer Data { int x, y, z; };
      |                            ^^^^
test.comp:2:28: note: it is here
    2 | layout(binding = 0) buffer Data { int x, y; };
      |                            ^^^^

// test error --join
// check: another `binding`
// A block has one binding.
#version 450
layout(binding = 0) buffer Data { int x, y; };
void main() {}
// ==== file b.comp
#version 450
layout(binding = 1) buffer Data { int x, y; };
// ==== test error --join
b.comp:2:28: error: another file declares `Data` with another `binding`
    2 | layout(binding = 1) buffer Data { int x, y; };
      |                            ^^^^
test.comp:2:28: note: it is here
    2 | layout(binding = 0) buffer Data { int x, y; };
      |                            ^^^^

// test run --join
// test translate --join
// run: 3 0 -> 3 4
// The files may have different names for the instance of a block.
#version 450
layout(binding = 0) buffer Data { int x, y; } ours;
int read();
void main() { ours.y = read() + 1; }
// ==== file b.comp
#version 450
layout(binding = 0) buffer Data { int x, y; } theirs;
int read() { return theirs.x; }

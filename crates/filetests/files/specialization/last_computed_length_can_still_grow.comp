// test write glsl
// check: int fixed_items[4];
// check: int open_items[c
// Only an array that something follows loses its specializable length.
#version 450
layout(constant_id = 0) const int N = 2;
struct Lists { int fixed_items[N * 2]; int sum; int open_items[N * 2]; };
layout(binding = 0) buffer Data { Lists lists; };
void main() { lists.sum = lists.fixed_items[N] + lists.open_items[N]; }

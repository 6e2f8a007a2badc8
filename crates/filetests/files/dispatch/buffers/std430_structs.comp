// test run
// run: 9*24 -> 1 2 3 4 5 6 9 9 9*8 11 12 13 14 15 16 9 9
// buffer 1: 11 12 13 14 15 16 0 0 1 2 3 4 5 6 0 0
// A copy of a struct leaves its padding alone.
#version 450
layout(local_size_x = 2) in;
struct Item { ivec3 a; int b; int c[2]; };
layout(binding = 0) buffer Out { Item to[]; };
layout(binding = 1) readonly buffer In { Item from[]; };
void main() { to[2 * gl_LocalInvocationIndex] = from[1 - gl_LocalInvocationIndex]; }

// test run --join
// test translate --join
// run: 3 0 -> 3 1203
// Each file has its own macros, version, default layout, structs and overloads.
#version 450
#define N 1000
layout(std140) buffer;
struct Local { int a; };
int pick(int a) { return -1; }
int max(int a, int b) { return -1; }
int first() { return Local(N).a; }
// ==== file b.comp
#version 430
#ifdef N
#error
#endif
layout(binding = 0) buffer Data { int words[2]; };
struct Local { float b, c; };
int first();
int pick(float a) { return 200; }
void main() { words[1] = first() + pick(1) + max(words[0], int(Local(1.0, 2.0).c)); }

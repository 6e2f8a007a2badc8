// test run --join
// test translate --join
// run: 3 0 -> 3 27
// Prototypes are satisfied by earlier and later files, also in initializers and inside functions.
#version 450
int twice(int a) { return 2 * a; }
void add(inout int a, int b);
int unused();
int more(int a) { add(a, 1); return a; }
// ==== file b.comp
#version 450
layout(binding = 0) buffer Data { int x, y; };
int twice(int);
int first = twice(10);
void main() { int more(int); y = first + more(twice(x)); }
// ==== file c.comp
#version 450
void add(inout int a, int b) { a += b; }

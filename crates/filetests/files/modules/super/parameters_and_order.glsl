// test run
// run: 3 0 -> 7 10
// The replaced body has its own names for the parameters, and an earlier argument is read before it runs.
layout(binding = 0) buffer Data { int x, y; };
virtual int f(inout int old) { old += 4; return old; }
int sum(int a, int b) { return a + b; }
override int f(inout int a) { return sum(a, super.f(a)); }

#pragma MSP stage(compute)
void main() { y = f(x); }

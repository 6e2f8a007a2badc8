// test run
// run: 3 0 -> 8 103
// `super` means the one overload that is replaced, and converts its arguments for that.
layout(binding = 0) buffer Data { int x, y; };
virtual int f(int a) { return a + 100; }
virtual int f(float a) { return int(a * 2.0); }
override int f(float a) { return super.f(a) + super.f(1); }

#pragma MSP stage(compute)
void main() { y = f(x); x = f(float(x)); }

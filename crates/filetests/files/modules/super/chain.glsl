// test run
// test translate
// run: 3 0 -> 3 78
// Each override calls the body before it, across imports and into a stage. Earlier calls get the last.
import middle;
layout(binding = 0) buffer Data { int x, y; };

#pragma MSP stage(compute)
override int f(int a) { return super.f(a) - 2; }
void main() { y = early(x); }
// ==== file base.glsl
virtual int f(int a) { return a + 1; }
int early(int a) { return f(a); }
// ==== file middle.glsl
import base;
override int f(int b) { return super.f(b) * 10 + super.f(39); }

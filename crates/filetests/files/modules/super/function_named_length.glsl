// test run
// run: 0 0 -> 0 8
// In an override of `length`, `super.length()` is a call like any other.
layout(binding = 0) buffer Data { int x, y; };
virtual int length() { return 7; }
override int length() { return super.length() + 1; }

#pragma MSP stage(compute)
void main() { y = length(); }

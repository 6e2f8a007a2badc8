// test run --freeze
// run: 3 0 -> 3 7
// test run specialize=scale=5
// run: 3 0 -> 3 16
// test run specialize=inherits=false
// run: 3 0 -> 3 1
// test write glsl specialize=inherits=false
// not: super_f
// A constant can change the replaced body, or decide whether it is called.
layout(constant_id = 0) const int scale = 2;
layout(constant_id = 1) const bool inherits = true;
layout(binding = 0) buffer Data { int x, y; };
virtual int f() { return x * scale; }
override int f() { return (inherits ? super.f() : 0) + 1; }

#pragma MSP stage(compute)
void main() { y = f(); }

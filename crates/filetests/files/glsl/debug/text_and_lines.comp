// test write spirv -g
// test write spirv -g -O
// check: OpSource GLSL 450 ... "#version 450 layout(binding = 0) buffer B { int x; }; void f() {
// then: x *= 3; } void main() { f(); x++; }
// check: OpLine %1 4
// check: OpLine %1 8
// Debug information has the source text and the lines, even after inlining.
#version 450
layout(binding = 0) buffer B { int x; };
void f() {
  x *= 3;
}
void main() {
  f();
  x++;
}

// test write spirv
// check: OpMemberDecorate %Data 1 Offset 24
// test write glsl
// check: = N * 2;
// check: layout(offset = 24) int after
// A block has room for the default value of a computed length. Compilers disagree on that, so the
// GLSL that is written gives the next member an offset.
#version 450
layout(constant_id = 0) const int N = 3;
layout(binding = 0) buffer Data { int items[N * 2]; int after; };
void main() { after = items[N]; }

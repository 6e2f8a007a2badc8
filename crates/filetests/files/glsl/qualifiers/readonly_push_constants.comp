// test write spirv
// check: %P 0 NonWritable
// A push constant block keeps `readonly`.
#version 450
layout(push_constant) uniform readonly P { int x; };
void main() {}

// test write spirv
// check: OpEntryPoint
// A binding on a struct without a variable has no effect, which is pointed out.
#version 460
layout(binding = 0) uniform struct S { int x; };
                            ^ warning: `uniform` has no effect
void main() {}

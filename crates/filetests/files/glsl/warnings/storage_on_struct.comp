// test write spirv
// check: OpEntryPoint
// A storage qualifier on a struct without a variable has no effect, which is pointed out.
#version 460
shared struct S { int x; };
       ^ warning: `shared` has no effect
void main() {}

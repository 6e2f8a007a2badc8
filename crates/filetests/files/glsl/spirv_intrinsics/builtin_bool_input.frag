// test write spirv
// check: OpDecorate %it BuiltIn
// A decorated built-in input may be a `bool`.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_decorate(11, 17) in bool it;
void main() { uint copy = uint(it); }

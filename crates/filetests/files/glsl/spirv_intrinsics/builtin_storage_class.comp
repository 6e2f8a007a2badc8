// test write spirv
// check: OpDecorate %it BuiltIn
// A storage class and a decoration make a built-in variable.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_storage_class(1) spirv_decorate(11, 29) uint it;
void main() { uint copy = uint(it); }

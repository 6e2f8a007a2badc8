// test write spirv
// check: OpDecorate %it BuiltIn
// A decorated built-in integer needs no `flat`, and brings its capability.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_decorate(capabilities = [35], 11, 18) in int it;
void main() { uint copy = uint(it); }

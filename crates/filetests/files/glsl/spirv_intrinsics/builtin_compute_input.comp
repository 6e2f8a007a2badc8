// test write spirv
// check: OpDecorate %it BuiltIn
// A decoration makes a built-in variable of an input, even in a compute shader.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_decorate(11, 29) in uint it;
void main() { uint copy = uint(it); }

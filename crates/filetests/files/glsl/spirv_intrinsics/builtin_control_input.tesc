// test write spirv
// check: OpDecorate %it BuiltIn
// A decorated built-in input of a control shader is no array.
#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(vertices = 3) out;
spirv_decorate(11, 7) in int it;
void main() { uint copy = uint(it); }

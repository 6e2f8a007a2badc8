// test write spirv
// check: OpDecorate %it BuiltIn
// A decoration makes a built-in variable in a ray tracing stage.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_decorate(11, 5351) in uint it;
void main() { uint copy = uint(it); }

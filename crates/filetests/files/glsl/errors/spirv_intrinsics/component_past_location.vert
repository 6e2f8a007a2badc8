// test error
// check: only the components 0 to 3
// count 1: error:
// A decoration cannot give a component that no location has.
#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(location = 0) spirv_decorate(31, 40) out float x;
void main() {}

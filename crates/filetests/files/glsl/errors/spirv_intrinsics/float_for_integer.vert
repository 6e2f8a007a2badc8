// test error
// check: 32-bit integer
// count 1: error:
// A known decoration refuses a float where it takes an integer.
#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(location = 0) spirv_decorate(31, 1.5) out float x;
void main() {}
// ==== test error
test.vert:3:22: error: an operand of `Component` must be a 32-bit integer that is known now
    3 | layout(location = 0) spirv_decorate(31, 1.5) out float x;
      |                      ^^^^^^^^^^^^^^

// test error
// check: a string
// count 1: error:
// A known decoration refuses an integer where it takes a string.
#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(location = 0) spirv_decorate(5635, 1) out float x;
void main() {}
// ==== test error
test.vert:3:22: error: an operand of `UserSemantic` must be a string
    3 | layout(location = 0) spirv_decorate(5635, 1) out float x;
      |                      ^^^^^^^^^^^^^^

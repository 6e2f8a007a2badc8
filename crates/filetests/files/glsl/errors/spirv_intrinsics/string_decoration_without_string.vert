// test error
// check: a string
// count 1: error:
// `spirv_decorate_string` takes strings, even for an unknown decoration.
#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(location = 0) spirv_decorate_string(60000, 1) out float x;
void main() {}
// ==== test error
test.vert:3:22: error: an operand of `60000` must be a string
    3 | layout(location = 0) spirv_decorate_string(60000, 1) out float x;
      |                      ^^^^^^^^^^^^^^^^^^^^^

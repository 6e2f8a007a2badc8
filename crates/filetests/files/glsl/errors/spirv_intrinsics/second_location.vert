// test error
// check: another `Location`
// count 1: error:
// A decoration cannot contradict a layout qualifier.
#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(location = 0) spirv_decorate(30, 1) out float x;
void main() {}
// ==== test error
test.vert:3:22: error: this has another `Location` already
    3 | layout(location = 0) spirv_decorate(30, 1) out float x;
      |                      ^^^^^^^^^^^^^^

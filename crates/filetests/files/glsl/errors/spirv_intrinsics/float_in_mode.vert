// test error
// check: 32-bit integer
// count 1: error:
// A known execution mode refuses a float where it takes an integer.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(4459, 32.0);
void main() {}
// ==== test error
test.vert:3:1: error: an operand of `DenormPreserve` must be a 32-bit integer that is known now
    3 | spirv_execution_mode(4459, 32.0);
      | ^^^^^^^^^^^^^^^^^^^^

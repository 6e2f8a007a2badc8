// test error
// check: scalars that are known
// count 1: error:
// The operands of an execution mode are scalars.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(60000, vec2(1.0));
void main() {}
// ==== test error
test.vert:3:1: error: `spirv_execution_mode` takes strings, and scalars that are known now
    3 | spirv_execution_mode(60000, vec2(1.0));
      | ^^^^^^^^^^^^^^^^^^^^

// test error
// The operands of a known execution mode are counted.
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(17, 1);
^ error: takes 3 operands
void main() {}

// test error
// The operands of a known decoration are counted.
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_decorate(30) int x;
^ error: takes 1 operand
void main() {}

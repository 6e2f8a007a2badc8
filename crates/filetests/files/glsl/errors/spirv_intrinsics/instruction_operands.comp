// test error
// The operands of a known instruction are counted.
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(id = 129) float f(float x);
                                  ^ error: takes 2 operands
void main() {}

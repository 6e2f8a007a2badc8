// test error
// An opcode has 16 bits.
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(id = 70000) void f();
^ error: has 16 bits
void main() {}

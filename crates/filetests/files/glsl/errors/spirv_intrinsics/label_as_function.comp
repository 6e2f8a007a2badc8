// test error
// An instruction that shapes the module cannot be declared as a function.
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(id = 248) void f();
^ error: cannot be a function
void main() {}

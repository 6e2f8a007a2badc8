// test write spirv
// check: OpFunctionParameter %_ptr_Function
// A reference is passed by pointer, as glslang does it. spirv-cross follows no other form.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
int peek(Cell c) { return c.value; }
void main() { cell.value = peek(cell); }

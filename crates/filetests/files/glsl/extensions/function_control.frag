// test write spirv -O
// check: OpFunction %int DontInline
// count 1: OpFunctionCall
// `-O` leaves a function that asks for it.
#version 450
#extension GL_EXT_function_control_attributes : require
layout(location = 0) flat in int value;
layout(location = 0) out int result;
[[noinline]] int kept(int x) { return x * 3; }
int merged(int x) [[inline]] { return x + 1; }
void main() { result = merged(kept(value)); }

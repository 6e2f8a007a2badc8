// test write spirv
// check: OpTypeArray %float %n
// A redeclared built-in array keeps a size that the host may change.
#version 460
layout(constant_id = 0) const int n = 2;
out float gl_ClipDistance[n];
void main() { gl_ClipDistance[n - 1] = 1.0; }

// test write spirv
// check: OpTypeArray %float %n
// An array that gets its size later keeps one that the host may change.
#version 460
layout(constant_id = 0) const int n = 2;
float a[];
float a[n];
void main() { a[n - 1] = 1.0; }

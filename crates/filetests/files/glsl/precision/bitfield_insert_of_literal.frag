// test write spirv --annotate
// check: OpBitFieldInsert
// not: OpBitFieldInsert ... RelaxedPrecision
// A `mediump` offset does not relax `bitfieldInsert`.
#version 320 es
precision mediump float;
layout(location = 0) in float f;
layout(location = 1) flat in int i;
layout(location = 0) out highp float result;
void main() { result = float(bitfieldInsert(0x12345678, 0, i, i)); }

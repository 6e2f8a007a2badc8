// test write spirv --annotate
// check: OpBitFieldSExtract
// not: OpBitFieldSExtract ... RelaxedPrecision
// A `mediump` offset does not relax `bitfieldExtract`.
#version 320 es
precision mediump float;
layout(location = 0) in float f;
layout(location = 1) flat in int i;
layout(location = 0) out highp float result;
void main() { result = float(bitfieldExtract(0x12345678, i, i)); }

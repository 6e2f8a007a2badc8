// test write spirv --annotate
// check: OpBitReverse
// not: OpBitReverse ... RelaxedPrecision
// `bitfieldReverse` is always `highp`.
#version 320 es
precision mediump float;
layout(location = 0) in float f;
layout(location = 1) flat in int i;
layout(location = 0) out highp float result;
void main() { result = float(bitfieldReverse(i)); }

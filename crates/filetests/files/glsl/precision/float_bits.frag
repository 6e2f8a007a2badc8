// test write spirv --annotate
// check: OpBitcast
// not: OpBitcast ... RelaxedPrecision
// `floatBitsToInt` is always `highp`.
#version 320 es
precision mediump float;
layout(location = 0) in float f;
layout(location = 1) flat in int i;
layout(location = 0) out highp float result;
void main() { result = float(floatBitsToInt(f)); }

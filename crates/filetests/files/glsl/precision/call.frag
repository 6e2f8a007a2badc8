// test write spirv --annotate
// check: OpFunctionCall ... RelaxedPrecision
// check: OpFunctionParameter ... RelaxedPrecision
// A call and a parameter have the precision of the function's declaration.
#version 320 es
precision mediump float;
layout(location = 0) in float f;
layout(location = 1) flat in int i;
layout(location = 0) out highp float result;
float halved(float x) { return x * 0.5; }
void main() { result = float(halved(f)); }

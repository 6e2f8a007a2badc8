// test write spirv --annotate
// check: OpBitFieldSExtract ... RelaxedPrecision
// `bitfieldExtract` has the precision of its value, whatever its offset has.
#version 320 es
precision mediump float;
layout(location = 0) in float f;
layout(location = 1) flat in int i;
layout(location = 0) out highp float result;
void main() { result = float(bitfieldExtract(i, int(gl_FragCoord.x), 2)); }

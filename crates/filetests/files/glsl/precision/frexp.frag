// test write spirv --annotate
// check: FrexpStruct
// not: FrexpStruct ... RelaxedPrecision
// `frexp` is always `highp`.
#version 320 es
precision mediump float;
layout(location = 0) in float f;
layout(location = 1) flat in int i;
layout(location = 0) out highp float result;
void main() {
    int exponent;
    result = float(frexp(f, exponent));
}

// test run
// run: ->
// fails: a number of the type bf16
// The CPU does not compute with compact floats.
#version 450
#extension GL_EXT_bfloat16 : require
layout(binding = 0) buffer Data { float x; };
void main() { x = bfloat16_t(x); }

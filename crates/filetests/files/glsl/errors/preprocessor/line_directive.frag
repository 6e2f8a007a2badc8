// test error
// check: made.glsl:41:15: error
// count 1: error:
// `#line` moves the place of a message.
#version 450
#line 40 "made.glsl"

void main() { x; }

// test error
// An `#include` reads no file unless the caller has allowed it.
#version 450
#include "a.glsl"
 ^ error: no include directory
void main() {}

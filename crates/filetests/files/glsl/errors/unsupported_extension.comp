// test error
// A required extension that Raddle lacks fails at its own line.
#version 450
#extension GL_NV_cooperative_vector : require
           ^ error: extension not supported: GL_NV_cooperative_vector$
void main() {}

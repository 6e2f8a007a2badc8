// test write spirv
// check: OpEntryPoint
// A warning stops nothing.
#version 450
#extension GL_FOO_bar : enable
           ^ warning: GL_FOO_bar
void main() {}

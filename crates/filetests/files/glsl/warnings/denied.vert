// test error --deny-warnings
// A warning that is denied is an error.
#version 450
#extension GL_FOO_bar : enable
           ^ error: GL_FOO_bar
void main() {}

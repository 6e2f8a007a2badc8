// test pass legalize -g
// refused: line 5: a derivative
// Derivatives are refused.
#version 460
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 4, derivative_group_linearKHR) in;
layout(binding = 0) buffer Data { float x; };
void main() { x = dFdx(x); }

// test error
// The workgroup's size cannot change once a constant has used it.
#version 450
const uint N = gl_WorkGroupSize.x;
layout(local_size_y = N) in;
       ^ error: used before
void main() {}

// test error
// The workgroup's size cannot be given two values.
#version 450
layout(local_size_x = 2) in;
layout(local_size_x = 4) in;
       ^ error: set to 2
void main() {}

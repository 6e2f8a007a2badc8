// test error
// The workgroup's depth has a limit.
#version 450
layout(local_size_z = 128) in;
       ^ error: at most 64
void main() {}

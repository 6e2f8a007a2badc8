// test run
// run: ->
// fails: a workgroup of 64x64x2
// The size of a workgroup has a limit.
#version 460
layout(local_size_x = 64, local_size_y = 64, local_size_z = 2) in;
void main() {}

// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*2 -> 1 3
// The workgroup's size can be used before it is given.
#version 450
layout(binding = 0) buffer Data { int one; int out_[]; };
int width() { return int(gl_WorkGroupSize.x); }
layout(local_size_x = 3) in;
void main() { out_[0] = width(); }

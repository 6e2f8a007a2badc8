// test write spirv -O
// test write spirv --link --freeze
// count 1: OpLoopMerge
// count 1: OpImageRead
// A loop that waits on a volatile image stays.
#version 450
layout(binding = 0, r32i) volatile uniform iimage1D flag;
void main() { while (imageLoad(flag, 0).x == 0) {} }

// test write spirv --glslc --strip-merges vulkan=1.1
// count 1: OpBranchConditional
// not: OpPhi
// An if with an else stays one if (shadPS4's pull request 4906).
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint items[]; };
void main() {
    uint lane = gl_LocalInvocationIndex;
    if (lane < 3) items[0] = 1; else items[1] = 2;
}

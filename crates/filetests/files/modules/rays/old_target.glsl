// test error vulkan=1.1
// check: needs SPIR-V 1.4
// A ray stage needs SPIR-V 1.4.
#pragma MSP stage(miss)
void main() {}
// ==== test error vulkan=1.1
test.glsl:2:1: error: this stage needs SPIR-V 1.4; target vulkan1.2 or later
    2 | void main() {}
      | ^^^^

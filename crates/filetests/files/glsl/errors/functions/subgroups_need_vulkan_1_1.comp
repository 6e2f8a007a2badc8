// test error vulkan=1.0
// check: vulkan1.1
// A built-in that the target lacks names a target that has it.
#version 450
#extension GL_KHR_shader_subgroup_basic : require
void main() { subgroupElect(); }
// ==== test error vulkan=1.0
test.comp:3:15: error: a subgroup operation needs SPIR-V 1.3; target vulkan1.1 or later
    3 | void main() { subgroupElect(); }
      |               ^^^^^^^^^^^^^

// test error vulkan=1.0
// check: #version 450
// An empty shader is told what to add.

// ==== test error vulkan=1.0
test.frag:1:1: error: a shader for Vulkan must start with a line such as `#version 450`
    1 |
      | ^

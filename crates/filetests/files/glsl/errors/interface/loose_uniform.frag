// test error
// Vulkan has no uniforms outside blocks.
#version 450
uniform float gain;
              ^ error: must be in a block
void main() {}

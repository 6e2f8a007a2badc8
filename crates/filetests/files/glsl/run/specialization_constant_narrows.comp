// test run vulkan=1.1
// test run
// run: -> 0x8567 0x04038567
// A specialization constant narrows to a type that the shader may only store.
#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(constant_id = 0) const uint n = 0x12348567u;
layout(binding = 0) buffer Data { uint16_t halves[2]; u8vec4 bytes; };
void main() {
    halves[0] = uint16_t(n);
    bytes = u8vec4(uvec4(n, n >> 8, 3, 4));
}

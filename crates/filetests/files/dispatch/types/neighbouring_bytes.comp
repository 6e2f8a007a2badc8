// test run
// run: u8 9*8 -> u8 9 1 2 3 4 5 6 9
// groups: 3
// A store of one byte leaves its neighbours to other workgroups.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { uint8_t bytes[]; };
void main() { bytes[gl_GlobalInvocationID.x + 1] = uint8_t(gl_GlobalInvocationID.x + 1); }

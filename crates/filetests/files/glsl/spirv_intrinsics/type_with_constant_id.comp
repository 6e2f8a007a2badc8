// test write spirv
// count 1: OpTypeArray
// A type takes a constant by its id.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_type(id = 28, int, spirv_id 5) five;
layout(binding = 0) uniform spirv_type(id = 26) unit;
void main() { five = five; }

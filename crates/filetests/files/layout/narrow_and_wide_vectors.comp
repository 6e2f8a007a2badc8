// test reflect
// check: "name": "bytes"
// then: "offset": 4,
// then: "name": "halves"
// then: "offset": 8,
// then: "name": "truth"
// then: "offset": 16,
// then: "name": "doubles"
// then: "offset": 32,
// test write glsl
// check: std430) buffer Data
// not: offset
// A vector's alignment follows the width of its components, and a bool takes four bytes.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { uint8_t byte; u8vec3 bytes; f16vec3 halves; bool truth; dvec3 doubles; };
void main() { truth = doubles.z > 0.0; }

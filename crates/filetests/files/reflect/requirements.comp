// test reflect
// check: "capabilities": [ "AtomicFloat32AddEXT", "Int64", "Shader" ]
// check: "extensions": [ "SPV_EXT_shader_atomic_float_add" ]
// An entry point has the capabilities and extensions of its module.
#version 460
#extension GL_EXT_shader_atomic_float : require
#extension GL_ARB_gpu_shader_int64 : require
layout(binding = 0) buffer Sums { uint64_t count; float sum; };
void main() { count += 1ul; atomicAdd(sum, 1.0); }

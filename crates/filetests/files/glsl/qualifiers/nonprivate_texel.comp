// test write spirv
// check: Lod|NonPrivateTexel
// A fetch from a `nonprivate` texture says so.
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(binding = 0) nonprivate uniform sampler1D map;
void main() { cell.value = int(texelFetch(map, 0, 0).x); }

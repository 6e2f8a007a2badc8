// test write spirv
// test write spirv -O
// check: SampledImageArrayNonUniformIndexing
// An index is non-uniform if it was marked as a member of a struct.
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_nonuniform_qualifier : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(binding = 0) uniform sampler1D maps[];
struct S { nonuniformEXT int i; };
void main() { cell.value = int(textureLod(maps[S(slot).i], 0.5, 0.0).x); }

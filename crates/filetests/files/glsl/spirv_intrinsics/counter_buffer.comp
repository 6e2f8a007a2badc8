// test write spirv
// check: OpDecorateId ... CounterBuffer %counter$
// check: OpDecorate %counter Binding 1$
// A decoration names a counter buffer by its id.
#version 450
#extension GL_EXT_spirv_intrinsics : require
layout(binding = 1) buffer Counter { uint n; } counter;
layout(binding = 0) spirv_decorate_id(5634, counter) buffer Items { uint items[]; };
void main() {}

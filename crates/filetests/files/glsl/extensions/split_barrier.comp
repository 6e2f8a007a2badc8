// test translate
// test translate --glslc
// check: OpControlBarrierArrive... %uint_2 %uint_2 %uint_260
// check: OpControlBarrierWait... %uint_2 %uint_2 %uint_258
// The first half of a barrier releases shared memory, and the second acquires it.
#version 450
#extension GL_EXT_split_barrier : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint results[]; };
shared uint values[8];
void main() {
    values[gl_LocalInvocationIndex] = 1u;
    controlBarrierArrive();
    controlBarrierWait();
    results[gl_LocalInvocationIndex] = values[0];
}

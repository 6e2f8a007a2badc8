// test pass fill-gangs
// run: 1 2 3 -> 3 2 1
// check: slt %
// Shared memory keeps workgroups apart, so the lanes after the third skip the whole kernel.
#version 450
layout(local_size_x = 3) in;
layout(binding = 0) buffer Data { uint values[]; };
shared uint tile[3];
void main() {
    tile[gl_LocalInvocationIndex] = values[gl_LocalInvocationIndex];
    barrier();
    values[gl_LocalInvocationIndex] = tile[2 - gl_LocalInvocationIndex];
}

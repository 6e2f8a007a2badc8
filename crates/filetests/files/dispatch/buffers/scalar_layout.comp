// test run
// run: 2 1 2 3 4 5 6 7 8 9 -> 3 3 2 1 6 5 4 9 8 7
// In the scalar layout, vectors of three follow each other without gaps.
#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 3) in;
layout(binding = 0, scalar) buffer Data { int count; ivec3 points[]; };
void main() {
    points[gl_LocalInvocationIndex] = points[gl_LocalInvocationIndex].zyx;
    if (gl_LocalInvocationIndex == 0) count = points.length();
}

// test reflect
// check: "name": "swizzled"
// then: "length": 5,
// then: "name": "chosen"
// then: "length": 7,
// then: "name": "per_group"
// then: "length": 12,
// A default value is computed through vectors, comparisons, choices and the workgroup's size.
#version 450
layout(local_size_x = 4, local_size_x_id = 1, local_size_y = 3) in;
layout(constant_id = 0) const int N = 3;
const ivec2 PAIR = ivec2(N, 1) + 2;
layout(binding = 0) buffer A { int swizzled[PAIR.yx.y]; };
layout(binding = 1) buffer B { int chosen[N > 2 ? 7 : 9]; };
layout(binding = 2) buffer C { int per_group[gl_WorkGroupSize.x * gl_WorkGroupSize.y]; };
void main() { swizzled[0] = chosen[0] + per_group[0]; }

// test run
// run: -> 0 10 20 30 3
// push: 10 0 2 -1
// constant 0: 4
// constant 1: 3
// run: -> 0 5 0 0 1
// push: 5 0 0 1
// A specialization constant sets the workgroup's size and an array's length.
#version 450
layout(local_size_x = 2, local_size_x_id = 0) in;
layout(constant_id = 1) const int COUNT = 1;
layout(push_constant) uniform Push { int step; ivec2 pair; };
layout(binding = 0) buffer Out { int steps[4]; int count; };
void main() {
    int ones[COUNT];
    for (int i = 0; i < ones.length(); i++) ones[i] = pair.x + pair.y;
    int sum = 0;
    for (int i = 0; i < COUNT; i++) sum += ones[i];
    steps[gl_LocalInvocationIndex] = step * int(gl_LocalInvocationIndex);
    if (gl_LocalInvocationIndex == 0) count = sum;
}

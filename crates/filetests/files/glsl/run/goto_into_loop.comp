// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*2 -> 1 209
// `goto` enters a loop in its middle.
#version 450
#extension GL_RADDLE_control_flow : require
layout(binding = 0) buffer Data { int one; int out_[]; };
void main() {
    int i = 2, sum = 0;
    if (one == 1) goto middle;
    for (i = 0; i < 5; i++) {
        sum += 100;
        middle: sum += i;
    }
    out_[0] = sum;
}

// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*2 -> 1 111
// `goto` makes a loop with two entries, which counts the steps of the Collatz sequence from 27.
#version 450
#extension GL_RADDLE_control_flow : require
layout(binding = 0) buffer Data { int one; int out_[]; };
void main() {
    int n = 27 * one, steps = 0;
    if (n % 2 == 1) goto odd;
    even: n /= 2;
    steps++;
    if (n == 1) goto done;
    if (n % 2 == 0) goto even;
    odd: n = 3 * n + 1;
    steps++;
    goto even;
    done: out_[0] = steps;
}

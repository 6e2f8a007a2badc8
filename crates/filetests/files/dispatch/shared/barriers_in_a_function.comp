// test run
// run: -> 2016 64 4032
// Values live across barriers in a loop of a function that is called twice.
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer Out { uint first, second, third; };
shared uint partial[64];
uint total(uint value) {
    uint me = gl_LocalInvocationIndex;
    barrier();
    partial[me] = value;
    for (uint reach = 32; reach > 0; reach /= 2) {
        barrier();
        if (me < reach) partial[me] += partial[me + reach];
    }
    barrier();
    return partial[0];
}
void main() {
    uint sum = total(gl_LocalInvocationIndex), count = total(1);
    if (gl_LocalInvocationIndex == 63) { first = sum; second = count; third = count * gl_LocalInvocationIndex; }
}

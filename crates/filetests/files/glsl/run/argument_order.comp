// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*5 -> 1 112 1 11 11
// Arguments are evaluated from left to right, and copied back after the call.
#version 450
layout(binding = 0) buffer Data { int one; int out_[]; };
int g = 1;
int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }
int bump(inout int a, out int b) {
    a += 10;
    b = g;
    return g;
}
void main() {
    int x = one, v[3] = int[](0, 0, 0), i = 0;
    out_[0] = digits(x, x++, x);
    out_[1] = bump(g, v[i++]);
    out_[2] = g;
    out_[3] = v[0] + 10 * i;
}

// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*4 -> 1 1 0 0
// Long arrays and those of a specialized length are copied and compared whole.
#version 450
layout(binding = 0) buffer Data { int one; int out_[]; };
layout(constant_id = 0) const int N = 3;
struct S { bool flags[N]; int many[100]; };
shared S a, b;
void main() {
    for (int i = 0; i < 100; i++) {
        a.many[i] = i;
        a.flags[i % N] = true;
    }
    b = a;
    out_[0] = int(a == b);
    b.many[99] += one;
    out_[1] = int(a == b);
    out_[2] = int(a.flags != b.flags);
}

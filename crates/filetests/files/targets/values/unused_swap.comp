// test target
// run: 5 7 -> 6 7
// A compare-and-swap whose result nothing reads.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint hit, miss; };
void main() {
    atomicCompSwap(hit, 5u, 6u);
    atomicCompSwap(miss, 5u, 6u);
}

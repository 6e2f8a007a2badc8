// test pass build-ssa dead-constructs
// not: branch
// run: 4 -> 4 4
// A loop whose results nothing uses goes.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int sum = 0;
    for (int i = 0; i < v; i++) sum += i;
    y = v;
}
// ==== test pass build-ssa dead-constructs
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0
    %1: i32 = load %0
    jump b1
b1:
    jump b2
b2:
    %2: ptr<StorageBuffer, i32> = access g0, 1
    store %2, %1
    return
}

// test pass build-ssa inline
// not: call
// run: -3 -> -3 0
// run: 5 -> 5 5
// A callee's two returns become jumps to the code after the call.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
int natural(int v) {
    if (v < 0) return 0;
    return v;
}
void main() { y = natural(x); }
// ==== test pass build-ssa inline
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f1 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> i32 "natural" {
b0(%0: i32):
    %1: bool = slt %0, 0
    merge b3
    branch %1, b1, b2
b1:
    jump b3(0)
b2:
    jump b3(%0)
b3(%2: i32):
    return %2
}
function f1 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0
    %1: i32 = load %0
    jump b1
b1:
    %2: bool = slt %1, 0
    merge b4
    branch %2, b2, b3
b2:
    jump b4(0)
b3:
    jump b4(%1)
b4(%3: i32):
    jump b5
b5:
    %4: ptr<StorageBuffer, i32> = access g0, 1
    store %4, %3
    return
}

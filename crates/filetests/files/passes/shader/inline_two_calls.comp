// test pass build-ssa inline
// not: call
// run: 3 4 -> 3 25
// Each call of a small function becomes a copy of its body.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
int square(int v) { return v * v; }
void main() { y = square(x) + square(y); }
// ==== test pass build-ssa inline
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f1 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> i32 "square" {
b0(%0: i32):
    %1: i32 = imul %0, %0
    return %1
}
function f1 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0
    %1: i32 = load %0
    jump b1
b1:
    %2: i32 = imul %1, %1
    jump b2
b2:
    %3: ptr<StorageBuffer, i32> = access g0, 1
    %4: i32 = load %3
    jump b3
b3:
    %5: i32 = imul %4, %4
    jump b4
b4:
    %6: i32 = iadd %2, %5
    store %3, %6
    return
}

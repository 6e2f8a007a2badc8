// test pass initialize-locals inline-all
// The local of a function is cleared in each copy.
#version 450
layout(binding = 0) buffer Data { int x; };
int next() { int count; return ++count; }
void main() { x = next() + next(); }
// ==== test pass initialize-locals inline-all
struct s0 "Data" [Block] { i32 "x" [Offset 0] }
const c0: void = #1
const c1: i32 = null
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f1 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> i32 "next" {
    %0 = local i32 "count"
b0:
    store %0, c1
    %1: i32 = load %0
    %2: i32 = iadd %1, 1
    store %0, %2
    return %2
}
function f1 -> void "main" {
    %0 = local i32 "count"
    %3 = local i32 "count"
b0:
    jump b1
b1:
    store %0, c1
    %1: i32 = load %0
    %2: i32 = iadd %1, 1
    store %0, %2
    jump b2
b2:
    jump b3
b3:
    store %3, c1
    %4: i32 = load %3
    %5: i32 = iadd %4, 1
    store %3, %5
    jump b4
b4:
    %6: i32 = iadd %2, %5
    %7: ptr<StorageBuffer, i32> = access g0, 0
    store %7, %6
    return
}

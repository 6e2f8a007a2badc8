// test pass initialize-privates
// A private variable starts with its initializer, or with 0, unless a store covers it.
#version 450
layout(binding = 0) buffer Data { int x; };
int given = 7, exposed, covered;
void main() {
    covered = x;
    x = given++ + exposed + covered;
}
// ==== test pass initialize-privates
struct s0 "Data" [Block] { i32 "x" [Offset 0] }
const c0: i32 = 7
const c1: void = #1
const c2: i32 = null
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
global g1: ptr<Private, i32> = c0 "given"
global g2: ptr<Private, i32> "exposed"
global g3: ptr<Private, i32> "covered"
entry GLCompute f0 "main" [LocalSize c1 c1 c1] (g0)
function f0 -> void "main" {
b0:
    store g1, c0
    store g2, c2
    %0: ptr<StorageBuffer, i32> = access g0, 0
    %1: i32 = load %0
    store g3, %1
    %2: i32 = load g1
    %3: i32 = iadd %2, 1
    store g1, %3
    %4: i32 = load g2
    %5: i32 = iadd %2, %4
    %6: i32 = load g3
    %7: i32 = iadd %5, %6
    %8: ptr<StorageBuffer, i32> = access g0, 0
    store %8, %7
    return
}

// test pass build-ssa if-convert
// check: select
// not: branch
// run: 4 -> 4 8
// run: -4 -> -4 1
// An if that only chooses between values becomes a select.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int r = 1;
    if (v > 0) r = v * 2;
    y = r;
}
// ==== test pass build-ssa if-convert
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0
    %1: i32 = load %0
    %2: bool = sgt %1, 0
    %3: i32 = imul %1, 2
    %4: i32 = select %2, %3, 1
    jump b1(%4)
b1(%5: i32 "r"):
    %6: ptr<StorageBuffer, i32> = access g0, 1
    store %6, %5
    return
}

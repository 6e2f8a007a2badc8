// test pass build-ssa merge-blocks
// run: 4 -> 4 6
// A loop's header takes its test, and its body becomes the continue target.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    for (int i = 0; i < x; i++) y += i;
}
// ==== test pass build-ssa merge-blocks
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
b0:
    jump b1(0)
b1(%0: i32 "i"):
    %1: ptr<StorageBuffer, i32> = access g0, 0
    %2: i32 = load %1
    %3: bool = sgt %2, %0
    merge b3 continue b2
    branch %3, b2, b3
b2:
    %4: ptr<StorageBuffer, i32> = access g0, 1
    %5: i32 = load %4
    %6: i32 = iadd %5, %0
    store %4, %6
    %7: i32 = iadd %0, 1
    jump b1(%7)
b3:
    return
}

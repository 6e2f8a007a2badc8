// test pass count-jumps
// count 1: trap
// A single loop needs no total. The last test of a do-while is no jump, so its header has the trap.
#version 450
layout(binding = 0) buffer Data { int x; };
void main() { do x /= 2; while (x > 9); }
// ==== test pass count-jumps
struct s0 "Data" [Block] { i32 "x" [Offset 0] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
b0:
    jump b1(0)
b1(%0: i32):
    %1: bool = ugt %0, 1073741824
    trap.0 %1
    merge b4 continue b3
    jump b2
b2:
    %2: ptr<StorageBuffer, i32> = access g0, 0
    %3: i32 = load %2
    %4: i32 = sdiv %3, 2
    %5: ptr<StorageBuffer, i32> = access g0, 0
    store %5, %4
    jump b3
b3:
    %6: ptr<StorageBuffer, i32> = access g0, 0
    %7: i32 = load %6
    %8: bool = sgt %7, 9
    %9: i32 = iadd %0, 1
    branch %8, b1(%9), b4
b4:
    return
}

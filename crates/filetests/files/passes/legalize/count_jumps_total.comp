// test pass count-jumps
// count 3: trap.0
// count 3: trap.1
// Each way out of a loop adds its trips to the total, and a return does so for all loops around it.
#version 450
layout(binding = 0) buffer Data { bool a, b, c; };
void main() {
    while (a) {
        while (b) if (c) return;
    }
}
// ==== test pass count-jumps
struct s0 "Data" [Block] { u32 "a" [Offset 0], u32 "b" [Offset 4], u32 "c" [Offset 8] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
    %0 = local i32
b0:
    store %0, 0
    jump b1(0)
b1(%1: i32):
    merge b13 continue b12
    jump b2
b2:
    %2: ptr<StorageBuffer, u32> = access g0, 0
    %3: u32 = load %2
    %4: bool = ine %3, 0:u32
    branch %4, b3, b13
b3:
    jump b4(0)
b4(%5: i32):
    merge b10 continue b9
    jump b5
b5:
    %6: ptr<StorageBuffer, u32> = access g0, 1
    %7: u32 = load %6
    %8: bool = ine %7, 0:u32
    branch %8, b6, b10
b6:
    %9: ptr<StorageBuffer, u32> = access g0, 2
    %10: u32 = load %9
    %11: bool = ine %10, 0:u32
    merge b8
    branch %11, b7, b8
b7:
    %12: i32 = load %0
    %13: i32 = iadd %12, %5
    store %0, %13
    %14: bool = ugt %13, 1073741824
    trap.1 %14
    %15: i32 = load %0
    %16: i32 = iadd %15, %1
    store %0, %16
    %17: bool = ugt %16, 1073741824
    trap.0 %17
    return
b8:
    jump b9
b9:
    %18: i32 = iadd %5, 1
    %19: bool = ugt %18, 1073741824
    trap.1 %19
    jump b4(%18)
b10:
    %20: i32 = load %0
    %21: i32 = iadd %20, %5
    store %0, %21
    %22: bool = ugt %21, 1073741824
    trap.1 %22
    jump b11
b11:
    jump b12
b12:
    %23: i32 = iadd %1, 1
    %24: bool = ugt %23, 1073741824
    trap.0 %24
    jump b1(%23)
b13:
    %25: i32 = load %0
    %26: i32 = iadd %25, %1
    store %0, %26
    %27: bool = ugt %26, 1073741824
    trap.0 %27
    jump b14
b14:
    return
}

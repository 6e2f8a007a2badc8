// test pass supply-functions for=glsl330
// run: 11 -> 3
// An old version gets a function that counts bits.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int items[]; };
void main() { items[0] = bitCount(items[0]); }
// ==== test pass supply-functions for=glsl330
struct s0 "Data" [Block] { array<i32, _, 4> "items" [Offset 0] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0, 0
    %1: i32 = load %0
    %2: i32 = call.1 %1
    %3: ptr<StorageBuffer, i32> = access g0, 0, 0
    store %3, %2
    return
}
function f1 -> i32 "bitCount" {
b0(%0: i32 "value"):
    %1: u32 = bitcast %0
    %2: u32 = ushr %1, 1:u32
    %3: u32 = bitand %2, 1431655765:u32
    %4: u32 = isub %1, %3
    %5: u32 = bitand %4, 858993459:u32
    %6: u32 = ushr %4, 2:u32
    %7: u32 = bitand %6, 858993459:u32
    %8: u32 = iadd %5, %7
    %9: u32 = ushr %8, 4:u32
    %10: u32 = iadd %8, %9
    %11: u32 = bitand %10, 252645135:u32
    %12: u32 = imul %11, 16843009:u32
    %13: u32 = ushr %12, 24:u32
    %14: i32 = bitcast %13
    return %14
}

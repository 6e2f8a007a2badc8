// test pass initialize-locals
// Only a local that can be read before a store covers it is cleared.
#version 450
layout(binding = 0) buffer Data { int x; };
void main() {
    int covered = x, exposed;
    if (covered > 0) exposed = 1;
    x = exposed;
}
// ==== test pass initialize-locals
struct s0 "Data" [Block] { i32 "x" [Offset 0] }
const c0: void = #1
const c1: i32 = null
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
    %0 = local i32 "exposed"
    %1 = local i32 "covered"
b0:
    store %0, c1
    %2: ptr<StorageBuffer, i32> = access g0, 0
    %3: i32 = load %2
    store %1, %3
    %4: i32 = load %1
    %5: bool = sgt %4, 0
    merge b2
    branch %5, b1, b2
b1:
    store %0, 1
    jump b2
b2:
    %6: i32 = load %0
    %7: ptr<StorageBuffer, i32> = access g0, 0
    store %7, %6
    return
}

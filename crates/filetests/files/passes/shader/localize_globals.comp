// test pass localize-globals
// check: local i32 "count"
// run: 4 -> 4 5
// A private global that only the entry point names becomes a local.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
int count;
void main() {
    count = x;
    count++;
    y = count;
}
// ==== test pass localize-globals
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
global g1: ptr<Private, i32> "count"
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
    %0 = local i32 "count"
b0:
    %1: ptr<StorageBuffer, i32> = access g0, 0
    %2: i32 = load %1
    store %0, %2
    %3: i32 = load %0
    %4: i32 = iadd %3, 1
    store %0, %4
    %5: i32 = load %0
    %6: ptr<StorageBuffer, i32> = access g0, 1
    store %6, %5
    return
}

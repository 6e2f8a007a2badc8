// test pass split-aggregates
// not: local s
// run: 4 -> 4 9
// Each member of a local struct gets a local of its own.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
struct Pair { int a; int b; };
void main() {
    Pair p;
    p.a = x;
    p.b = 5;
    y = p.a + p.b;
}
// ==== test pass split-aggregates
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
struct s1 "Pair" { i32 "a", i32 "b" }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
    %0 = local i32
    %1 = local i32
b0:
    %2: ptr<StorageBuffer, i32> = access g0, 0
    %3: i32 = load %2
    store %0, %3
    store %1, 5
    %4: i32 = load %0
    %5: i32 = load %1
    %6: i32 = iadd %4, %5
    %7: ptr<StorageBuffer, i32> = access g0, 1
    store %7, %6
    return
}

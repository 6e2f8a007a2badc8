// test pass optimize
// not: call
// not: local
// run: 3 -> 3 12
// Inlining, splitting, folding and pruning each open the way for the next.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
struct Range { int low; int high; };
int pick(Range r, bool upper) {
    if (upper) return r.high;
    return r.low;
}
void main() { y = pick(Range(x, x * 4), true); }
// ==== test pass optimize
struct s0 "Data" [Block] { i32 "x" [Offset 0], i32 "y" [Offset 4] }
struct s1 "Range" { i32 "low", i32 "high" }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f1 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> i32 "pick" {
b0(%0: s1, %1: bool):
    %2: i32 = extract %0, #0
    %3: i32 = extract %0, #1
    merge b3
    branch %1, b1, b2
b1:
    jump b3(%3)
b2:
    jump b3(%2)
b3(%4: i32):
    return %4
}
function f1 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0
    %1: i32 = load %0
    %2: i32 = imul %1, 4
    %3: ptr<StorageBuffer, i32> = access g0, 1
    store %3, %2
    return
}

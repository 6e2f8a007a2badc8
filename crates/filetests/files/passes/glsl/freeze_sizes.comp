// test pass freeze-sizes for=msl
// The constant that sizes an array is fixed, and the other is not.
#version 450
layout(constant_id = 0) const int TAPS = 2;
layout(constant_id = 1) const int GAIN = 3;
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int items[]; };
int window[TAPS + 1];
void main() { items[0] = window[items[1]] * GAIN; }
// ==== test pass freeze-sizes for=msl
struct s0 "Data" [Block] { array<i32, _, 4> "items" [Offset 0] }
const c0: i32 = 2 "TAPS"
const c1: i32 = specializable 3 "GAIN" [SpecId 1]
const c2: i32 = 1
const c3: i32 = 3
const c4: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
global g1: ptr<Private, array<i32, c3>> "window"
entry GLCompute f0 "main" [LocalSize c4 c4 c4] (g0)
function f0 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0, 1
    %1: i32 = load %0
    %2: ptr<Private, i32> = access g1, %1
    %3: i32 = load %2
    %4: i32 = imul %3, c1
    %5: ptr<StorageBuffer, i32> = access g0, 0, 0
    store %5, %4
    return
}

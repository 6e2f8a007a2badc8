// test pass legalize
// count 2: local array
// An array stays one only if some index into it is not constant. A component is then chosen by selects.
#version 450
layout(binding = 0) buffer Data { int i; float x; };
void main() {
    float known[2];
    vec2 indexed[3];
    known[1] = x;
    indexed[i].y = known[1];
    x = indexed[2][i];
}
// ==== test pass legalize
const c0: u32 = 3:u32
const c1: array<f32, c0> = null
function f0 -> void {
    %0 = local f32
    %1 = local f32
    %2 = local array<f32, c0>
    %3 = local array<f32, c0>
b0:
    jump b1
b1:
    store %0, 0.0
    store %1, 0.0
    store %2, c1
    store %3, c1
    %4: f32 = load.rw0.4 true, 4
    store %1, %4
    %5: i32 = load.rw0.4 true, 0
    %6: f32 = load %1
    %7: i32 = umin %5, 2
    %8: ptr<Function, f32> = access %3, %7
    store %8, %6
    %9: i32 = load.rw0.4 true, 0
    %10: i32 = umin %9, 1
    %11: ptr<Function, f32> = access %2, 2
    %12: f32 = load %11
    %13: ptr<Function, f32> = access %3, 2
    %14: f32 = load %13
    %15: bool = ieq %10, 0
    %16: f32 = select %15, %12, %14
    store.rw0.4 true, 4, %16
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

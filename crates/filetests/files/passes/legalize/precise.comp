// test pass legalize
// check: precise fmul
// then: precise fsub
// Precise arithmetic stays so, and `fract` becomes so, lest a product fuse into it.
#version 450
layout(binding = 0) buffer Data { float a, b; };
void main() {
    precise float product = a * b;
    a = product;
    b = fract(b * 3.0);
}
// ==== test pass legalize
function f0 -> void {
    %0 = local f32
b0:
    jump b1
b1:
    %1: f32 = load.rw0.4 true, 0
    %2: f32 = load.rw0.4 true, 4
    %3: f32 = precise fmul %1, %2
    store %0, %3
    %4: f32 = load %0
    store.rw0.4 true, 0, %4
    %5: f32 = load.rw0.4 true, 4
    %6: f32 = precise fmul %5, 3.0
    %7: f32 = precise floor %6
    %8: f32 = precise fsub %6, %7
    store.rw0.4 true, 4, %8
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

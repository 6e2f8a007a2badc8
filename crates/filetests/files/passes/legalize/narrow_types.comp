// test pass legalize
// A narrow integer is extended with zeros until its sign matters, and a half is a float until it is stored.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { int8_t a, b; float16_t h; };
void main() {
    a += b;
    b = max(a, int8_t(-3));
    h *= 3.0hf;
}
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = load.rw0.1 true, 1
    %1: i32 = load.rw0.1 true, 0
    %2: i32 = iadd %1, %0
    %3: i32 = bitand %2, 255
    store.rw0.1 true, 0, %3
    %4: i32 = load.rw0.1 true, 0
    %5: i32 = shl %4, 24
    %6: i32 = sshr %5, 24
    %7: i32 = smax %6, -3
    %8: i32 = bitand %7, 255
    store.rw0.1 true, 1, %8
    %9: i32 = load.rw0.2 true, 2
    %10: f32 = halftof %9
    %11: f32 = fmul %10, 3.0
    %12: i32 = ftohalf %11
    store.rw0.2 true, 2, %12
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

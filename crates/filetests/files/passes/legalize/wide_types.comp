// test pass legalize
// A 64-bit integer and a double are two words each.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { uint64_t a; double d; };
void main() {
    a += 1ul;
    d = sqrt(-d);
}
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = load.rw0.4 true, 0
    %1: i32 = load.rw0.4 true, 4
    %2: i32 = iadd %0, 1
    %3: bool = ult %2, 1
    %4: i32 = select %3, 1, 0
    %5: i32 = iadd %1, %4
    store.rw0.4 true, 0, %2
    store.rw0.4 true, 4, %5
    %6: i32 = load.rw0.4 true, 8
    %7: i32 = load.rw0.4 true, 12
    %8: i32 = bitxor %7, -2147483648
    %9: i32 = double.sqrt %6, %8
    %10: i32 = double.sqrt.high %6, %8
    store.rw0.4 true, 8, %9
    store.rw0.4 true, 12, %10
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

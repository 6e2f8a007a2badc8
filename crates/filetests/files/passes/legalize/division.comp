// test pass legalize
// not: sdiv
// check: bitand ..., 31
// A signed division divides magnitudes, a divisor of 0 has its defined result, and a shift count is masked.
#version 450
layout(binding = 0) buffer Data { int a, b; };
void main() { a = (a / b) << b; }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = load.rw0.4 true, 0
    %1: i32 = load.rw0.4 true, 4
    %2: i32 = sabs %0
    %3: i32 = sabs %1
    %4: i32 = udiv %2, %3
    %5: bool = slt %0, 0
    %6: bool = slt %1, 0
    %7: bool = xor %5, %6
    %8: i32 = ineg %4
    %9: i32 = select %7, %8, %4
    %10: bool = ieq %1, 0
    %11: i32 = select %10, 0, %9
    %12: i32 = load.rw0.4 true, 4
    %13: i32 = bitand %12, 31
    %14: i32 = shl %11, %13
    store.rw0.4 true, 0, %14
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

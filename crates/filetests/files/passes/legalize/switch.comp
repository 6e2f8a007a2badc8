// test pass legalize
// not: switch
// A switch becomes a binary search.
#version 450
layout(binding = 0) buffer Data { int x; };
void main() {
    switch (x) {
    case 9: x = 1;
    case -1: x += 2; break;
    case 4: return;
    default: x = 0;
    }
}
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = load.rw0.4 true, 0
    %1: bool = ult %0, 9
    branch %1, b2, b4
b2:
    %2: bool = ieq %0, 4
    branch %2, b3, b9
b3:
    jump b11
b4:
    %3: bool = ult %0, -1
    branch %3, b5, b7
b5:
    %4: bool = ieq %0, 9
    branch %4, b6, b9
b6:
    store.rw0.4 true, 0, 1
    jump b8
b7:
    %5: bool = ieq %0, -1
    branch %5, b8, b9
b8:
    %6: i32 = load.rw0.4 true, 0
    %7: i32 = iadd %6, 2
    store.rw0.4 true, 0, %7
    jump b10
b9:
    store.rw0.4 true, 0, 0
    jump b10
b10:
    jump b11
b11:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

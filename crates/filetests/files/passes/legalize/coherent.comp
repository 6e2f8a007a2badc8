// test pass legalize
// not: load.ro
// check: may wait: true
// count 1: fence
// A workgroup may wait for coherent memory, and a volatile load stays where it is.
#version 450
layout(binding = 0) coherent buffer Flag { uint flag; };
layout(binding = 1) volatile buffer Data { uint x; };
void main() { x += flag; }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = load.rw0.4 true, 0
    fence
    %1: i32 = load.rw1.4 true, 0
    %2: i32 = iadd %1, %0
    store.rw1.4 true, 0, %2
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 }), Bound(Slot { set: 0, binding: 1 })]
; may wait: true

// test pass legalize
// check: store.referenced
// not: load.ro1
// An access chain adds to the low half of an address. A store through one may reach any bound buffer.
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node { Node next; uint value; };
layout(push_constant) uniform Push { Node head; };
layout(binding = 0) readonly buffer Data { uint x; };
void main() { head.next.value = x; }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = load.ro0.4 true, 0
    %1: i32 = load.ro0.4 true, 4
    %2: i32 = load.referenced.4 true, %0, %1
    %3: i32 = iadd %0, 4
    %4: i32 = load.referenced.4 true, %3, %1
    %5: i32 = load.rw1.4 true, 0
    %6: i32 = iadd %2, 8
    store.referenced.4 true, %6, %5, %4
    jump b2
b2:
    return
}
; buffers: [Push, Bound(Slot { set: 0, binding: 0 })]

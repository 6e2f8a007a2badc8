// test pass legalize
// count 1: umod
// count 1: udiv
// The local id comes from the column. An axis of 1 and the outermost remainder need no code.
#version 450
layout(local_size_x = 5, local_size_z = 3) in;
layout(binding = 0) buffer Data { uvec3 id; };
void main() { id = gl_LocalInvocationID; }
// ==== test pass legalize
function f0 -> void {
b0:
    %0: i32 = column
    %1: i32 = umod %0, 5
    %2: i32 = udiv %0, 5
    jump b1
b1:
    store.rw0.4 true, 0, %1
    store.rw0.4 true, 4, 0
    store.rw0.4 true, 8, %2
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

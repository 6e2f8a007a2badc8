// test pass legalize
// not: load.ro
// Variables that share a slot share a buffer, which is writable if either is written.
#version 450
layout(binding = 0) readonly buffer Floats { float floats[]; };
layout(binding = 0) writeonly buffer Words { uint words[]; };
void main() { words[1] = floatBitsToUint(floats[0]); }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: f32 = load.rw0.4 true, 0
    %1: i32 = bitcast %0
    store.rw0.4 true, 4, %1
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

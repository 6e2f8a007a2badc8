// test pass scalarize
// check: load.ro
// check: store.rw
// not: may wait
// The members of an element share one offset, whose index cannot wrap. A row-major matrix has its strides swapped.
#version 450
struct Item { vec2 place; uint flags; };
layout(binding = 0) buffer Source { layout(row_major) mat2 turn; Item items[]; };
layout(binding = 1) buffer Target { vec2 column; Item chosen; };
layout(push_constant) uniform Push { uint index; };
void main() {
    column = turn[1];
    chosen = items[index + items.length()];
}
// ==== test pass scalarize
function f0 -> void {
b0:
    %0: i32 = uniform.0
    jump b1
b1:
    %1: f32 = load.ro0.4 true, 4
    %2: f32 = load.ro0.4 true, 12
    store.rw1.4 true, 0, %1
    store.rw1.4 true, 4, %2
    %3: i32 = load.ro2.4 true, 0
    %4: i32 = umax %0, 16
    %5: i32 = isub %4, 16
    %6: i32 = udiv %5, 16
    %7: i32 = iadd %3, %6
    %8: i32 = umin %7, 134217728
    %9: i32 = imul %8, 16
    %10: i32 = iadd %9, 16
    %11: f32 = load.ro0.4 true, %10
    %12: i32 = iadd %9, 20
    %13: f32 = load.ro0.4 true, %12
    %14: i32 = iadd %9, 24
    %15: i32 = load.ro0.4 true, %14
    store.rw1.4 true, 8, %11
    store.rw1.4 true, 12, %13
    store.rw1.4 true, 16, %15
    jump b2
b2:
    return
}
; parameters: [Length(Slot { set: 0, binding: 0 })]
; buffers: [Bound(Slot { set: 0, binding: 0 }), Bound(Slot { set: 0, binding: 1 }), Push]

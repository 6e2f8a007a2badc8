// test pass legalize
// check: merge ... continue
// Loops keep their hints where there are subgroup operations, so that the sum stays inside its loop.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_vote : require
layout(binding = 0) buffer Data { uint x; };
void main() {
    while (subgroupAny(x > 1u)) {
        if (subgroupElect()) {
            x = subgroupInclusiveAdd(x);
            break;
        }
    }
}
// ==== test pass legalize
function f0 -> void {
b0:
    %0: i32 = column
    jump b1
b1:
    jump b2(0)
b2(%1: i32):
    merge b8 continue b7
    jump b3
b3:
    %2: i32 = load.rw0.4 true, 0
    %3: bool = ugt %2, 1
    %4: i32 = bitand %0, 15
    %5: i32 = ballot %3
    %6: bool = ine %5, 0
    branch %6, b4, b8
b4:
    %7: i32 = bitand %0, 15
    %8: i32 = first_lane true, %7
    %9: bool = ieq %8, %7
    branch %9, b5, b6
b5:
    %10: i32 = load.rw0.4 true, 0
    %11: i32 = bitand %0, 15
    %12: i32 = scan.iadd.inclusive true, %10
    store.rw0.4 true, 0, %12
    jump b8
b6:
    jump b7
b7:
    %13: i32 = iadd %1, 1
    %14: bool = ugt %13, 1073741824
    trap.0 %14
    jump b2(%13)
b8:
    jump b9
b9:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

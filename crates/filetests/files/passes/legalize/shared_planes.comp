// test pass legalize
// check: shared bytes: 192
// Each scalar of a shared type has a plane of words, and a long plane starts a cache line.
#version 450
layout(local_size_x = 20) in;
shared bool ready;
shared vec2 tile[2][8];
void main() {
    ready = true;
    tile[1][gl_LocalInvocationIndex].y = tile[0][3][gl_WorkGroupID.x];
}
// ==== test pass legalize
function f0 -> void {
b0:
    %0: i32 = column
    %1: i32 = row
    %2: i32 = uniform.0
    %3: i32 = uniform.1
    jump b1
b1:
    store.shared.4 true, 0, 1
    %4: i32 = umin %1, 1
    %5: i32 = imul %4, 64
    %6: i32 = iadd %5, 76
    %7: f32 = load.shared.4 true, %6
    %8: i32 = umin %0, 7
    %9: i32 = imul %8, 4
    %10: i32 = iadd %9, 160
    store.shared.4 true, %10, %7
    jump b2
b2:
    return
}
; parameters: [GroupY, GroupZ]
; shared bytes: 192

// test pass legalize
// not: local
// not: trap
// A long array is copied by a loop, which needs no temporary and does not count as the shader's.
#version 450
shared float from[100], to[100];
void main() { to = from; }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    jump b2(0)
b2(%0: i32):
    %1: i32 = umin %0, 99
    %2: i32 = umin %0, 99
    %3: i32 = imul %2, 4
    %4: f32 = load.shared.4 true, %3
    %5: i32 = imul %1, 4
    %6: i32 = iadd %5, 448
    store.shared.4 true, %6, %4
    %7: i32 = iadd %0, 1
    %8: bool = ult %7, 100
    branch %8, b2(%7), b3
b3:
    jump b4
b4:
    return
}
; shared bytes: 848

// test pass legalize
// test pass legalize --glslc
// check: load.table
// not: local array
// check: table: [2, 3, 5, 7]
// A variable that only holds a constant goes to the table, once however often it is indexed.
#version 450
layout(binding = 0) buffer Data { int x, y; };
const int PRIMES[4] = int[](2, 3, 5, 7);
void main() { x = PRIMES[x] + PRIMES[y]; }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = load.rw0.4 true, 0
    %1: i32 = umin %0, 3
    %2: i32 = imul %1, 4
    %3: i32 = load.table.4 true, %2
    %4: i32 = load.rw0.4 true, 4
    %5: i32 = umin %4, 3
    %6: i32 = imul %5, 4
    %7: i32 = load.table.4 true, %6
    %8: i32 = iadd %3, %7
    store.rw0.4 true, 0, %8
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]
; table: [2, 3, 5, 7]

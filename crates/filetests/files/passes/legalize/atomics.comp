// test pass legalize
// count 2: fence
// not: may wait
// An atomic operation is between fences only if its semantics ask for that. A result that is not used is no read.
#version 450
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Data { uint count, flag; };
void main() {
    atomicAdd(count, 1u);
    atomicStore(flag, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    %0: i32 = atomic.rw0.iadd true, 0, 1
    fence
    store.rw0.4 true, 4, 1
    fence
    jump b2
b2:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

// test asm isa=neon
// run: -> 1 7
// check: dmb ish
// check: ldaxr
// check: stlxr
// ARM reorders accesses, so a workgroup that others can watch gets a real barrier.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Out { uint count; uint data; };
void main() {
    data = 7;
    memoryBarrierBuffer();
    if (atomicAdd(count, 1) > 0) data = 0;
}

// test run
// run: -1 0x40000000 1 -> -1 0x40000000 1 0 0 5 6 0 0 0
// buffer 1: 1 2 3 4 5 6
// buffer 2: 9*6 -> 9 9 9 9 7 7
// finds: 6: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `source[-1][0]`, but the buffer at slot 1 has 24 bytes
// finds: 7: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `source[1073741824][0]`, but the buffer at slot 1 has 24 bytes
// finds: 8: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `source[1]`, but the buffer at slot 1 has 24 bytes and the offset is 24
// finds: 10: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) writes `target[1]`, but the buffer at slot 2 has 24 bytes and the offset is 24 (2 times)
// finds: 11: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) atomically updates `target[1][2]`, but the buffer at slot 2 has 24 bytes and the offset is 24
// Outside a buffer, scalar by scalar, a read gives 0 and a write is dropped. A large index does not wrap into it.
#version 450
layout(binding = 0) buffer Data { int minus, huge, one; int results[7]; };
layout(binding = 1) readonly buffer Source { ivec4 source[]; };
layout(binding = 2) buffer Target { ivec4 target[]; };
void main() {
    results[0] = source[minus].x;
    results[1] = source[huge].x;
    ivec4 partial = source[one];
    for (int i = 0; i < 4; i++) results[2 + i] = partial[i];
    target[one] = ivec4(7); target[huge] = ivec4(8);
    results[6] = atomicAdd(target[one].z, 1);
}

// test run
// run: -1 2 10 20 30 -> -1 2 10 20 30 2 30
// finds: 4: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `pair[-1]`, but index -1 is outside 0 to 1
// finds: 5: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `pair[2]`, but index 2 is outside 0 to 1
// An index into an array of fixed length in a buffer only adds to the offset.
#version 450
layout(binding = 0) buffer Data { int minus, two, pair[2], next, before, after; };
void main() {
    before = pair[minus];
    after = pair[two];
}

// test run
// run: -1 -> -1 3 6 9 12
// finds: 9: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) writes `tile[-1]`, but index -1 is outside 0 to 2
// finds: 10: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `local[-1]`, but index -1 is outside 0 to 2
// finds: 11: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `table[-1]`, but index -1 is outside 0 to 2
// finds: 12: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads memory at `[-1]`, but index -1 is outside 0 to 2
// An index into a variable, a constant or a vector is read as unsigned, and limited to the last element.
#version 450
layout(binding = 0) buffer Data { int i, results[4]; };
shared int tile[3];
const int table[3] = int[](7, 8, 9);
void main() {
    int local[3] = int[](4, 5, 6);
    // The results are in the order of these lines.
    tile[2] = 0;
    tile[i] = 3; results[0] = tile[2];
    results[1] = local[i];
    results[2] = table[i];
    results[3] = (ivec3(11, 12, 13) + i)[i];
}

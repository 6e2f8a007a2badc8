// test target hlsl hlsl50
// check: ? int(2) : 5
// not: ? 2 : 5
// run: 1 -> 8
// HLSL's literals have no type, and DXC would take 64 bits for a choice between two.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    switch (v[0] > 0 ? 2 : 5) {
    case 2: v[0] += 7; break;
    default: v[0] = 0;
    }
}

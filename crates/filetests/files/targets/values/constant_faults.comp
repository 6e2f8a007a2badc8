// test target
// run: 1 0 0 0 -> 1 0x7F800000 1 1
// What WGSL rejects in a constant expression is valid at run time, and & and | may stand together.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint v[]; };
void main() {
    uint x = v[0];
    if (x == 0u) {
        uint zero = 0u, width = 32u;
        v[0] = x / zero + (x << width) + uint(clamp(float(x), 2.0, 1.0));
    }
    v[1] = floatBitsToUint(max(float(x), uintBitsToFloat(0x7F800000u)));
    v[2] = x & 3u | x >> 1;
    v[3] = uint(all(bvec2(x < v[1], v[1] > x)));
}

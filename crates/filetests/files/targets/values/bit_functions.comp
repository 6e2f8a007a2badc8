// test target
// run: 0 0xF0 32 0*6 -> -1 -1 4 7 4 -1 0 0xF0 0x0F000000
// Zero has no set bit, and a field may have no bits or all of them.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    int zero = v[0], bits = v[1], all_ = v[2];
    v[0] = findLSB(zero);
    v[1] = findMSB(zero - 1);
    v[2] = findLSB(bits);
    v[3] = findMSB(~bits);
    v[4] = bitCount(bits);
    v[5] = bitfieldExtract(bits, 4, 4);
    v[6] = bitfieldExtract(bits, 4, zero);
    v[7] = bitfieldInsert(-1, bits, zero, all_);
    v[8] = bitfieldReverse(bits);
}

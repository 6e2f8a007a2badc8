// test target glsl300es glsl330
// check: void main()
// Versions without the functions on bits get them written out.
#version 450
layout(location = 0) flat in ivec2 bits;
layout(location = 0) out ivec4 found;
void main() {
    found = ivec4(findLSB(bits.x), findMSB(bits.y), bitCount(bits.x), bitfieldExtract(bitfieldReverse(bits.x), bits.y, 3));
}

// test target
// run: 1 0 -> 7 231
// A computed index stores into an array in a struct, and a negative number survives two conversions.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int index, bits; };
struct Row { int first; int rest[2]; };
void main() {
    Row row = Row(1, int[](2, 3));
    row.rest[index] += 4;
    bits = int(packSnorm4x8(vec4(-0.2 * float(index))) >> 24u);
    index = row.rest[1];
}

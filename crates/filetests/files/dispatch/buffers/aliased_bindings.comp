// test run
// run: 1 2 3 4 -> 1 2 3 4 4 3 2 1 10
// Two blocks at one binding are views of the same memory.
#version 450
layout(binding = 0) buffer Words { int words[]; };
layout(binding = 0) buffer Quads { ivec4 quads[]; };
void main() {
    quads[1] = quads[0].wzyx;
    memoryBarrierBuffer();
    words[8] = words[4] + words[5] + words[6] + words[7];
}

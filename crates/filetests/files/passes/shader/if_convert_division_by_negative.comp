// test pass build-ssa if-convert --unchanged
// run: 8 -> 8 -4
// Only a positive divisor is taken to be safe, since the least integer overflows when divided by -1.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int r = 1;
    if (v > 0) r = v / -2;
    y = r;
}

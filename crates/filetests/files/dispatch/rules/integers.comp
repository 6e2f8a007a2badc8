// test run
// run: 7 0 -1 -2147483648 33 -> 7 0 -1 -2147483648 33 -1 -1 0 0 -2147483648 0 14 -1073741824
// undefined: division by 0, and shifts past the width
// No integer operation traps, and shifts are modulo the width.
#version 450
layout(binding = 0) buffer Data { int seven, zero, minus, least, count; int results[8]; };
void main() {
    results = int[](
        int(uint(seven) / uint(zero)), int(uint(seven) % uint(zero)), seven / zero, seven % zero,
        least / minus, least % minus, seven << count, least >> count);
}

// test run
// run: 1 2 3 6 7 27 -> 1 102 716 816 1652 -1
// Invocations leave loops and functions at different times, and each keeps its own values.
#version 450
layout(local_size_x = 6) in;
layout(binding = 0) buffer Data { int numbers[]; };
int steps(int n, out int highest) {
    highest = n;
    for (int count = 0; count < 20; count++) {
        switch (n & 1) {
        case 0: n /= 2; continue;
        default: if (n == 1) return count;
        }
        highest = max(highest, n = 3 * n + 1);
    }
    return -1;
}
void main() {
    int highest, count = steps(numbers[gl_LocalInvocationIndex], highest);
    numbers[gl_LocalInvocationIndex] = count < 0 ? count : 100 * count + highest;
}

// test pass build-ssa dead-constructs
// count 2: branch
// run: 9 -> 9 10
// run: 3 -> 3 3
// A live loop keeps the `if` that breaks out of it, but not one that only feeds a dead value.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int v = x;
    int sum = 0;
    int unused = 0;
    for (int i = 0; i < v; i++) {
        if (i > 1) unused += i;
        if (sum > 7) break;
        sum += i;
    }
    y = sum;
}

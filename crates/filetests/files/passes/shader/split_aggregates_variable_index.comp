// test pass split-aggregates --unchanged
// run: 1 -> 1 8
// An array with an index that is not constant stays whole.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    int a[2];
    a[0] = 7;
    a[1] = 8;
    y = a[x];
}

// test target
// run: 4 -> 5
// Every path of a function returns a value, also one that the source leaves open.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
int next(int x) {
    if (x > 0) return x + 1;
}
void main() { v[0] = next(v[0]); }

// test target
// run: 1 2 0 0 -> 2 1 15 12
// An inout argument is a copy, even of a component or a global, and arrays are values.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
int total;
void swap(inout int a, inout int b) { int old = a; a = b; b = old; }
int bump(inout int a) { a += 10; return total; }
int[2] doubled(int pair[2]) { pair[0] *= 2; return pair; }
void main() {
    ivec2 pair = ivec2(v[0], v[1]);
    swap(pair.x, pair.y);
    total = pair.x;
    int seen = bump(total);
    int before[2] = int[](total - 7, 0), after[2] = doubled(before);
    v[0] = seen;
    v[1] = pair.y;
    v[2] = before[0] + after[0];
    v[3] = total;
}

// test target
// run: 1 5 0 0 0 -> 1 7 2 5 1
// Only the chosen side has its effects, and == on vectors gives one truth.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
int calls = 0;
int count(int value) { calls++; return value; }
void main() {
    ivec2 a = ivec2(v[0], v[1]), b = ivec2(1, 2);
    v[1] = a == b ? count(3) : count(7);
    bool is_skipped = a.x > 1 && count(1) > 0;
    ivec2 picked = mix(a + 1, a, greaterThan(a, b));
    v[0] = calls;
    v[2] = picked.x;
    v[3] = picked.y;
    v[4] = int(a != b && !is_skipped);
}

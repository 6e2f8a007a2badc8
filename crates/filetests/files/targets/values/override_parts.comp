// test target
// run: 3 -> 15
// A part of a local constant is taken in a shader that has overrides.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
layout(constant_id = 0) const int STEP = 5;
struct Pair { ivec2 parts[2]; };
void main() {
    int steps[2] = int[](STEP, STEP + 1);
    Pair pair = Pair(ivec2[](ivec2(1, 2), ivec2(6, 4)));
    v[0] += steps[1] + pair.parts[1].x;
}

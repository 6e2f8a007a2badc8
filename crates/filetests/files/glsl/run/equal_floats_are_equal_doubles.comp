// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*8 -> 1 1 1 1 1 1 1 1
// Constants that are equal as floats are equal as doubles, however they are reached.
#version 450
layout(binding = 0) buffer Data { int one; int out_[]; };
const float TENTH = 0.1, ALL[2] = float[](0.5, TENTH);
struct S { int i; mat2 m; };
const S HELD = S(1, mat2(0.1));
const vec3 V = vec3(1.0, vec2(0.1, 0.2));
void main() {
    double limit = 0.1;
    out_[0] = int(limit == TENTH);
    out_[1] = int(limit == ALL[1]);
    out_[2] = int(limit == HELD.m[1][1]);
    out_[3] = int(limit == V.zy.y);
    out_[4] = int(limit == abs(-TENTH));
    out_[5] = int(limit == 0.5 * V.z);
    out_[6] = int(limit == dvec3(V).y);
}

// test target
// run: 1 0 -> 7 3
// run: 1 0 -> -15 0
// constant 3: -8
// constant 4: false
// Constants keep their defaults or take the host's values, and so do those that are computed from them.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
layout(constant_id = 3) const int scale = 3;
layout(constant_id = 4) const bool reports = true;
const int twice = scale * 2;
void main() {
    v[0] += twice;
    if (reports) v[1] = scale;
}

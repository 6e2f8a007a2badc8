// test target
// run: 3 -> 12
// A shift that loses bits, and a division by 0 that is not chosen, must not keep a pipeline from being made.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
layout(constant_id = 0) const int WIDE = 0x40000002;
layout(constant_id = 1) const int PARTS = 0;
layout(constant_id = 2) const bool IS_ON = true;
const int SHARE = PARTS != 0 ? 12 / PARTS : 1;
void main() {
    int x = v[0];
    if (PARTS > 0) x /= PARTS;
    if (x > 5 || IS_ON) x += (WIDE << 2) + SHARE;
    v[0] = x;
}

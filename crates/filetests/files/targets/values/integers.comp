// test target
// run: -16 2 0 0 0 0 -> -4 1073741820 8 -64 -2147483646 -5
// Shifts take their sign from the left operand and may mix vectors with scalars. The least integer has a literal.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    int x = v[0], by = v[1];
    ivec2 both = ivec2(by, x) << by;
    v[0] = x >> by;
    v[1] = int(uint(x) >> by);
    v[2] = both.x;
    v[3] = both.y;
    v[4] = by + (-2147483647 - 1);
    v[5] = x / (by + 1);
}

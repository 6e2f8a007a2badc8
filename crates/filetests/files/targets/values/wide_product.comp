// test target
// run: 77777 0 0 -> 77777 2235 -2236
// test target glsl430 glsl310es
// count 0: mulExtended(
// OpenGL gets functions of its own, since Mesa's lose the high word of a product with a constant.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; uint unsigned_high; int signed_high; };
void main() {
    uint low;
    int signed_low;
    umulExtended(uint(x), 123456789u, unsigned_high, low);
    imulExtended(-x, 123456789, signed_high, signed_low);
}

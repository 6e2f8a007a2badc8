// test target
// run: 1 2 3 4 0*4 -> 4 2 1 4 2 9 2 11
// Stores go to swizzles and to components that are chosen at run time.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { ivec4 a, b; };
void main() {
    ivec4 local = ivec4(0);
    local.wx = a.xy;
    local[a.x] = 9;
    local.zw += ivec2(2, 10);
    b = local;
    a.zx = a.xw;
}

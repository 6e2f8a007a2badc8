// test translate vulkan=1.1
// test write glsl vulkan=1.1
// run: 3 0 -> 12 33
// A read does not move behind a call that changes what it reads.
#version 450
layout(binding = 0) buffer Data { uint items[]; };
uint level = 1;
uint raise() {
    level += 6;
    return 2;
}
uint bump(inout uint x) { return x++; }
uint join(uint tens, uint ones) { return 10 * tens + ones; }
void main() {
    uint x = items[0];
    items[0] = join(level, raise());
    items[1] = join(x, bump(x));
}
// ==== test write glsl vulkan=1.1
#version 460

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer Data {
    uint items[];
};

uint level = 1u;

uint raise() {
    level += 6u;
    return 2u;
}

uint join(uint tens, uint ones) {
    return 10u * tens + ones;
}

uint bump(inout uint x) {
    uint t1 = x;
    x = t1 + 1u;
    return t1;
}

void main() {
    uint x = items[0];
    uint t1 = level;
    items[0] = join(t1, raise());
    uint t2 = x;
    items[1] = join(t2, bump(x));
}

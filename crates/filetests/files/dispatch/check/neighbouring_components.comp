// test run
// run: -> 0x03020100 6
// Invocations that write neighbouring bytes, or other components of a vector, do not race.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint packed, sum; };
shared u8vec4 bytes;
shared uvec4 words;
void main() {
    uint me = gl_LocalInvocationIndex;
    bytes[me] = uint8_t(me);
    if (me == 0) words.xz = uvec2(0, 2);
    if (me == 1) words.wy = uvec2(3, 1);
    barrier();
    if (me == 0) { packed = pack32(bytes); sum = words.x + words.y + words.z + words.w; }
}

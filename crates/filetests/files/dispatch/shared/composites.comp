// test run
// run: -> 3.0 1.0 1.0 0.0 0.0 2.0
// Shared memory holds structs with matrices, narrow integers, doubles and truth values.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { float seen[2][3]; };
struct Mixed { uint8_t small; mat2 matrix; bool flag; double wide; };
shared Mixed items[2];
void main() {
    uint me = gl_LocalInvocationIndex;
    items[me] = Mixed(uint8_t(3 * me), mat2(0, 1, 0, 0) * me, me == 1, 2.0lf - me);
    barrier();
    Mixed other = items[1 - me];
    seen[me] = float[](float(other.small), other.matrix[0][1] * float(other.flag), float(other.wide));
}

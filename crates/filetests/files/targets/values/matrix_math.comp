// test target
// run: 1.0 2.0 3.0 4.0 0.0*20 -> 1.0 2.0 3.0 4.0 7.0 10.0 15.0 22.0 1.0 4.0 9.0 16.0 -2.0 1.0 1.5 -0.5 0.5 0.0 -0.5 -1.0 7.0 10.0 5.0 11.0
// Products keep their order, and each language gets the operations on matrices that it lacks.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { mat2 m, square, each, inverted, mixed; vec2 right, left; };
void main() {
    square = m * m;
    each = matrixCompMult(m, m);
    inverted = inverse(m);
    mixed = -m / 2.0 + 1.0;
    right = m * m[0];
    left = m[0] * m;
}

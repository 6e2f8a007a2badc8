// test run
// run: -> 1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 9.0
// buffer 1: 1.0 0*3 2.0 0*3 3.0 4.0 0*2 5.0 6.0 0*2 0*2 7.0 8.0 9.0 0*3
// In std140, elements and columns are 16 bytes apart, and a scalar follows a `vec3` directly.
#version 450
layout(binding = 0) buffer Out { float result[]; };
layout(binding = 1, std140) uniform In { float list[2]; mat2 matrix; vec3 vector; float last; vec4 end; };
void main() {
    int count = 0;
    for (int i = 0; i < 2; i++) result[count++] = list[i];
    for (int i = 0; i < 4; i++) result[count++] = matrix[i / 2][i % 2];
    result[count++] = vector.z;
    result[count++] = last;
    result[count++] = end.x;
}

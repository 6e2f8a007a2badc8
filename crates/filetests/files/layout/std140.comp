// test reflect
// check: "name": "direction"
// then: "offset": 16,
// then: "name": "corners"
// then: "stride": 16$
// then: "offset": 32,
// then: "name": "columns"
// then: "offset": 80,
// then: "matrix_stride": 16$
// then: "name": "rows"
// then: "offset": 128,
// then: "matrix_stride": 16,
// then: "name": "lights"
// then: "stride": 48$
// then: "offset": 160,
// then: "name": "weights"
// then: "stride": 16$
// then: "offset": 16,
// then: "name": "last"
// then: "offset": 256,
// test write glsl
// check: std140) buffer Data
// check: layout(row_major) mat3x2 rows
// not: offset
// not: padding
// In std140, every array element, matrix column and struct takes a multiple of 16 bytes.
// The GLSL writer finds the same packing from the offsets alone.
#version 450
struct Light { vec3 color; float weights[2]; };
layout(binding = 0, std140) buffer Data {
    float first;
    vec3 direction;
    vec2 corners[3];
    mat3x2 columns;
    layout(row_major) mat3x2 rows;
    Light lights[2];
    float last;
};
void main() { last = first + lights[1].weights[1] + rows[2].y; }

// test reflect
// check: "name": "direction"
// then: "offset": 16,
// then: "name": "corners"
// then: "stride": 8$
// then: "offset": 32,
// then: "name": "columns"
// then: "offset": 56,
// then: "matrix_stride": 8$
// then: "name": "rows"
// then: "offset": 80,
// then: "matrix_stride": 16,
// then: "name": "lights"
// then: "stride": 32$
// then: "offset": 112,
// then: "name": "weights"
// then: "stride": 4$
// then: "offset": 12,
// then: "name": "last"
// then: "offset": 176,
// test write glsl
// check: std430) buffer Data
// check: layout(row_major) mat3x2 rows
// not: offset
// not: padding
// In std430, a vec3 is aligned like a vec4, but a scalar may follow in its last four bytes.
// The GLSL writer finds the same packing from the offsets alone.
#version 450
struct Light { vec3 color; float weights[2]; };
layout(binding = 0, std430) buffer Data {
    float first;
    vec3 direction;
    vec2 corners[3];
    mat3x2 columns;
    layout(row_major) mat3x2 rows;
    Light lights[2];
    float last;
};
void main() { last = first + lights[1].weights[1] + rows[2].y; }

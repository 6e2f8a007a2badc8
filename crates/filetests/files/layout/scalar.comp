// test reflect
// check: "name": "direction"
// then: "offset": 4,
// then: "name": "corners"
// then: "stride": 8$
// then: "offset": 16,
// then: "name": "columns"
// then: "offset": 40,
// then: "matrix_stride": 8$
// then: "name": "rows"
// then: "offset": 64,
// then: "matrix_stride": 12,
// then: "name": "lights"
// then: "stride": 20$
// then: "offset": 88,
// then: "name": "weights"
// then: "stride": 4$
// then: "offset": 12,
// then: "name": "last"
// then: "offset": 128,
// test write glsl
// check: scalar) buffer Data
// check: layout(row_major) mat3x2 rows
// not: offset
// not: padding
// In the scalar packing, nothing is aligned further than its components.
// The GLSL writer finds the same packing from the offsets alone.
#version 450
#extension GL_EXT_scalar_block_layout : require
struct Light { vec3 color; float weights[2]; };
layout(binding = 0, scalar) buffer Data {
    float first;
    vec3 direction;
    vec2 corners[3];
    mat3x2 columns;
    layout(row_major) mat3x2 rows;
    Light lights[2];
    float last;
};
void main() { last = first + lights[1].weights[1] + rows[2].y; }

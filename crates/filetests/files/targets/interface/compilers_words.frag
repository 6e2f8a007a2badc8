// test target glsl300es glsl430
// check: struct location_1
// check: float average_1(float packed_1, float row_major_1)
// test target hlsl hlsl50
// check: float average(float packed, float row_major_1)
// check: float PASS_1 =
// check: float RAY_FLAG_NONE_1 =
// check: float _Pragma_1 =
// test target msl
// check: float _Pragma_1 =
// Compilers reserve more names than their languages do. A parameter keeps its name, with no copy.
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
struct location { float x; };
float average(float packed, float row_major) {
    packed += row_major;
    return packed * 0.5;
}
void main() {
    location here = location(uv.x);
    float PASS = average(here.x, uv.y), RAY_FLAG_NONE = PASS * PASS, _Pragma = RAY_FLAG_NONE + 1.0;
    color = vec4(_Pragma);
}

// test target glsl300es glsl330
// count 1: flat out int varying_1;
// count 1: flat in int varying_1;
// test target wgsl
// count 2: @location(1) @interpolate(flat
// test target hlsl hlsl50
// check: TEXCOORD3
// test target msl
// count 2: user(locn3)
// Both stages agree on the names, locations and interpolation of varyings, and a matrix takes one for each column.
#pragma MSP stage(vertex)
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;
layout(location = 1) flat out int layer;
layout(location = 2) out mat2 turn;
void main() {
    gl_Position = position;
    uv = position.xy;
    layer = int(position.z);
    turn = mat2(position);
}
#pragma MSP stage(fragment)
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int layer;
layout(location = 2) in mat2 turn;
layout(location = 0) out vec4 color;
void main() { color = vec4(turn * uv, layer, gl_FragCoord.w); }

// test write spirv --annotate
// test write spirv --annotate -O
// count 1: OpFMul ... NoContraction
// count 1: OpFAdd ... NoContraction
// not: OpFSub ... NoContraction
// `precise` reaches back through variables and calls, and no further.
#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out float loose;
precise gl_Position;
vec4 square(vec4 x) { return x * x; }
void main() {
    vec4 sum = square(a) + a;
    loose = a.x * a.y - a.z;
    gl_Position = sum;
}

// test target hlsl hlsl50 --base-vertex
// check: register(b12
// test target glsl430 --base-vertex
// check: binding = 12
// test target wgsl msl --base-vertex
// not: (12)
// The draw's first vertex and instance come from a uniform block only where the language leaves them out.
#version 450
void main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0.0, 1.0); gl_PointSize = 1.0; }

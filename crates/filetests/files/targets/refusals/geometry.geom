// test target wgsl
// test target msl
// test target glsl310es
// refused: eometry
// test target glsl320es glsl410
// Only OpenGL has geometry shaders.
#version 450
layout(points) in;
layout(points, max_vertices = 1) out;
void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }

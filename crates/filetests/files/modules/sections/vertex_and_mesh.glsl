// test link
// check: vert:
// A module with both a vertex and a mesh stage gets a warning.
#extension GL_EXT_mesh_shader : require

#pragma MSP stage(vertex)
void main() {}

#pragma MSP stage(mesh)
layout(points, max_vertices = 1, max_primitives = 1) out;
^ warning: both a vertex and a mesh stage
void main() {}

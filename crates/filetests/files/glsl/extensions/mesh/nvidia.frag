// test translate
// test translate --glslc
// check: OpCapability MeshShadingNV
// not: MeshShadingEXT
// An input for each primitive needs only NVIDIA's extension.
#version 450
#extension GL_NV_mesh_shader : require
layout(location = 0) perprimitiveNV in vec4 face;
layout(location = 0) out vec4 colour;
void main() { colour = face; }

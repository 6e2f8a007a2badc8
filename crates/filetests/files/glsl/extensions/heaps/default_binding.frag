// test write spirv
// test write spirv --glslc
// check: OpDecorate %linear Binding 0
// check: OpDecorate %image Binding 0
// With the extension, a resource that is neither bound nor in a heap has the binding 0.
#version 460
#extension GL_EXT_descriptor_heap : require
uniform sampler linear;
uniform texture2D image;
layout(location = 0) out vec4 colour;
void main() { colour = texture(sampler2D(image, linear), vec2(0.5)); }

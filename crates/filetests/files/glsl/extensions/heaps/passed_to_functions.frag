// test translate
// check: BuiltIn ResourceHeapEXT
// check: Binding 0
// One function takes a texture from a heap and one that has a binding.
#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform texture2D textures[];
layout(binding = 0) uniform texture2D bound;
layout(binding = 1) uniform sampler linear;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
vec4 look(texture2D image) { return texture(sampler2D(image, linear), uv); }
vec4 twice(texture2D image) { return 2.0 * look(image); }
void main() { colour = twice(textures[4]) + twice(bound); }

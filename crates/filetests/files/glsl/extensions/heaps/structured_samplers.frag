// test write spirv
// check: OpDecorate %sampler_heap BuiltIn SamplerHeapEXT
// check: OpUntypedAccessChainKHR ... %Samplers %sampler_heap %int_1$
// A `samplerheap` lies over the other heap.
#version 460
#extension GL_EXT_structured_descriptor_heap : require
layout(binding = 0) uniform texture2D image;
samplerheap Samplers { sampler nearest; sampler linear; };
layout(location = 0) out vec4 colour;
void main() { colour = texture(sampler2D(image, linear), vec2(0.5)); }

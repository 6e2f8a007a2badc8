// test write spirv
// check: OpEntryPoint
// A packing on the forward declaration of a reference has no effect, which is pointed out.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference, std430) buffer Later;
                         ^ warning: counts only where
void main() {}

// test write spirv
// check: OpEntryPoint
// An alignment on the forward declaration of a reference has no effect, which is pointed out.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Later;
                         ^ warning: counts only where
void main() {}

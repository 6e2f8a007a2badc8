#version 450
#extension GL_GOOGLE_include_directive : require
#include "width.glsl"

layout(local_size_x = WIDTH) in;
layout(binding = 0) writeonly buffer Data { uint values[]; };

void main() { values[gl_GlobalInvocationID.x] = gl_LocalInvocationIndex; }

// test write spirv
// test write spirv -O
// check: OpLoad ... Nontemporal
// check: OpStore ... Nontemporal
// check: OpImageRead ... Nontemporal
// The qualifier becomes a hint on each access.
#version 450
#extension GL_EXT_nontemporal_keyword : require
layout(binding = 0) nontemporal buffer Data { float x; };
layout(binding = 1, r32f) nontemporal uniform image2D image;
void main() { x += imageLoad(image, ivec2(0)).x; }

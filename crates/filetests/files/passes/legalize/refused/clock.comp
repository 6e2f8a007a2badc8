// test pass legalize -g
// refused: line 4: the instruction `read_clock`
// An instruction without an expansion is named.
#version 460
#extension GL_ARB_shader_clock : require
layout(binding = 0) buffer Data { uvec2 time; };
void main() { time = clock2x32ARB(); }

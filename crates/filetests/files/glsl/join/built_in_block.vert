// test write spirv --join
// count 1: BuiltIn Position
// count 1: Location 0
// Each file may redeclare `gl_PerVertex`.
#version 450
out gl_PerVertex { vec4 gl_Position; };
layout(location = 0) in vec4 position;
void flip();
void main() { gl_Position = position; flip(); }
// ==== file b.vert
#version 450
out gl_PerVertex { vec4 gl_Position; };
layout(location = 0) in vec4 position;
void flip() { gl_Position.y = -position.y; }

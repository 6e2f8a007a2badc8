// test link --link
// output: vert: B 0.1
// output: frag: >color 0, B 0.1
// A stage may declare only a later part of a block.
#version 450
layout(binding = 1) uniform B { layout(offset = 16) vec4 used; };
out vec4 color;
void main() { color = vec4(used); }
// ==== file a.vert
#version 450
layout(binding = 1) uniform B { float used; };
void main() { gl_Position = vec4(used); }

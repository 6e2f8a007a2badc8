// test link --link
// output: vert: B 0.1
// output: frag: >color 0, B 2.1
// Blocks of one name in different sets are different resources.
#version 450
layout(set = 2, binding = 1) uniform B { int used; };
out vec4 color;
void main() { color = vec4(used); }
// ==== file a.vert
#version 450
layout(binding = 1) uniform B { float used; };
void main() { gl_Position = vec4(used); }

// test link --link
// output: vert: B 0.1
// output: frag: >color 0, B 0.3
// Blocks of one name with different bindings are different resources.
#version 450
layout(binding = 3) buffer B { int used; };
out vec4 color;
void main() { color = vec4(used); }
// ==== file a.vert
#version 450
layout(binding = 1) uniform B { float used; };
void main() { gl_Position = vec4(used); }

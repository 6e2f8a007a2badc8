// test link --link
// output: vert: B 0.1
// output: frag: >color 0, B 0.1
// Each stage may have its own view of the members at one binding.
#version 450
layout(binding = 1) uniform B { float first; vec4 used; };
out vec4 color;
void main() { color = vec4(used); }
// ==== file a.vert
#version 450
layout(binding = 1) uniform B { float used; };
void main() { gl_Position = vec4(used); }

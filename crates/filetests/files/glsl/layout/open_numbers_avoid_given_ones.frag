// test link --auto-bind --auto-locate
// output: frag: <given 1, <m 2, <last 4, >color 0, b 0.0, a 0.1, c 0.2
// Automatic bindings and locations avoid those that are given.
#version 450
uniform sampler2D a;
layout(binding = 0) uniform sampler2D b;
uniform sampler2D c;
in mat2 m;
layout(location = 1) in vec2 given;
in vec2 last;
out vec4 color;
void main() { color = texture(a, m[0]) + texture(b, given) + texture(c, last); }

// test target glsl300es
// refused: test.frag:5:5: error: ... glsl310es
// test target glsl330
// refused: glsl430
// A refusal names the place and the lowest version that would do.
#version 450
layout(binding = 0) buffer Shades { vec4 shade; };
layout(location = 0) out vec4 color;
void main() {
    color = shade;
}

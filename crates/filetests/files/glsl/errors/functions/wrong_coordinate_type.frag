// test error
// A wrong argument of a built-in names the type that would fit.
#version 450
layout(binding = 0) uniform sampler2D s;
void main() {
    texture(s, vec3(0.0));
               ^ error: expected `vec2`
}

// test target hlsl50
// refused: not `readonly`
// FXC takes no derivative that depends on an unordered access view.
#version 450
layout(binding = 1) buffer Look { float scale; };
layout(binding = 2) uniform sampler2D picture;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 color;
vec4 look(vec2 where) { return texture(picture, where); }
void main() { color = look(at * scale); }

#version 450
layout(push_constant) uniform Push { vec3 light; };
layout(location = 1) in vec3 color;
layout(location = 0) flat in vec3 facing;
layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(color * max(dot(facing, light), 0.125), 1.0);
}

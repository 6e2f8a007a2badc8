#version 450
layout(binding = 1) uniform View { mat4 clip_from_world; };
layout(location = 1) in vec3 position;
layout(location = 0) in vec3 normal;
layout(location = 1) out vec3 point;
layout(location = 0) out vec3 facing;

void main() {
    point = position;
    facing = normal;
    gl_Position = clip_from_world * vec4(position, 1.0);
}

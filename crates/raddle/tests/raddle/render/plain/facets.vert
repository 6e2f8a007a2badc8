#version 450
layout(push_constant) uniform Push { layout(offset = 16) mat4 clip_from_world; };
layout(location = 1) in vec3 position;
layout(location = 0) in vec3 color;
layout(location = 3) out vec3 v_position;
layout(location = 2) out vec3 v_color;

void main() {
    gl_Position = clip_from_world * vec4(position, 1.0);
    v_position = position;
    v_color = color;
}

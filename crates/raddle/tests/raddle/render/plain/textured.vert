#version 450
layout(set = 1, binding = 3) uniform View { layout(row_major) mat4 clip_from_world; };
layout(location = 5) in vec3 position;
layout(location = 2) in vec2 uv;
layout(location = 0) in vec4 tint;
layout(location = 1) out vec2 v_uv;
layout(location = 0) out vec4 v_tint;

void main() {
    gl_Position = clip_from_world * vec4(position, 1.0);
    v_uv = uv;
    v_tint = tint;
}

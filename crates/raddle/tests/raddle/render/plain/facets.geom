#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(push_constant) uniform Push { layout(offset = 16) mat4 clip_from_world; };
layout(location = 3) in vec3 position[];
layout(location = 2) in vec3 color[];
layout(location = 1) out vec3 g_color;
layout(location = 0) flat out vec3 facing;

void main() {
    vec3 n = normalize(cross(position[1] - position[0], position[2] - position[0]));
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position + clip_from_world * vec4(n * 0.125, 0.0);
        g_color = color[i];
        facing = n;
        EmitVertex();
    }
}

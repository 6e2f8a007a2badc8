// A geometry stage gives each triangle one normal, and moves it outwards.
layout(push_constant) uniform Push { mat4 clip_from_world; vec3 light; };

#pragma MSP stage(vertex)
in vec3 position;
in vec3 normal;
in vec3 color;

void main() {
    gl_Position = clip_from_world * vec4(position, 1.0);
    passthrough;
}

#pragma MSP stage(geometry)
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

void main() {
    vec3 n = normalize(cross(position[1] - position[0], position[2] - position[0]));
    for (int i = 0; i < 3; i++) {
        passthrough[i];
        gl_Position += clip_from_world * vec4(n * 0.125, 0.0);
        flat out vec3 facing = n;
        EmitVertex();
    }
}

#pragma MSP stage(fragment)
void main() {
    out vec4 pixel = vec4(color * max(dot(facing, light), 0.125), 1.0);
}

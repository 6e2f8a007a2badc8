#version 450
layout(location = 2) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) in vec3 color;
layout(location = 0) out Corner { vec3 position, normal, color; } corner;

void main() {
    corner.position = position;
    corner.normal = normal;
    corner.color = color;
}

#version 450
layout(vertices = 3) out;
layout(binding = 0) uniform Clock { float time; };
layout(location = 0) in Corner { vec3 position, normal, color; } corner[];
layout(location = 3) out vec3 position[];
layout(location = 2) out vec3 normal[];
layout(location = 1) out vec3 color[];
layout(location = 0) patch out float height;

void main() {
    position[gl_InvocationID] = corner[gl_InvocationID].position;
    normal[gl_InvocationID] = corner[gl_InvocationID].normal;
    color[gl_InvocationID] = corner[gl_InvocationID].color;
    height = time * 0.5;
    gl_TessLevelInner[0] = 3.0;
    gl_TessLevelOuter[gl_InvocationID] = 3.0;
}

#version 450
layout(triangles, equal_spacing, ccw) in;
layout(binding = 1) uniform View { mat4 clip_from_world; };
layout(location = 3) in vec3 position[];
layout(location = 2) in vec3 normal[];
layout(location = 1) in vec3 color[];
layout(location = 0) patch in float height;
layout(location = 4) out vec3 shade;
#define MIX(v) (v[0] * gl_TessCoord.x + v[1] * gl_TessCoord.y + v[2] * gl_TessCoord.z)

void main() {
    vec3 point = MIX(position);
    float wave = sin(point.x * 9.0);
    gl_Position = clip_from_world * vec4(point + MIX(normal) * (wave * height), 1.0);
    shade = MIX(color) * (0.625 + 0.375 * wave);
}

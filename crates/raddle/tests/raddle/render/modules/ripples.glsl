// Tessellation cuts each triangle up, and raises ripples on it.
uniform View { mat4 clip_from_world; };
uniform Clock { float time; };

#pragma MSP stage(vertex)
in vec3 position;
in vec3 normal;
in vec2 uv;
in vec3 color;

void main() {
    passthrough;
}

#pragma MSP stage(tess_control)
layout(vertices = 3) out;
patch out float height;

void main() {
    passthrough[gl_InvocationID];
    height = time * 0.5;
    gl_TessLevelInner[0] = 3.0;
    gl_TessLevelOuter[gl_InvocationID] = 3.0;
}

#pragma MSP stage(tess_eval)
layout(triangles, equal_spacing, ccw) in;
#define MIX(v) (v[0] * gl_TessCoord.x + v[1] * gl_TessCoord.y + v[2] * gl_TessCoord.z)

void main() {
    vec3 point = MIX(position);
    float wave = sin(point.x * 9.0);
    gl_Position = clip_from_world * vec4(point + MIX(normal) * (wave * height), 1.0);
    out vec3 shade = MIX(color) * (0.625 + 0.375 * wave);
}

#pragma MSP stage(fragment)
void main() {
    out vec4 pixel = vec4(shade, 1.0);
}

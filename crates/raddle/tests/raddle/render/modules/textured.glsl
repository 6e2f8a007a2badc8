// Every kind of resource that the scene has, in sets with a gap between them.
uniform View { layout(row_major) mat4 clip_from_world; };
layout(set = 2) uniform sampler2D layers[2];
layout(set = 2) uniform texture2D detail;
layout(set = 2) uniform sampler nearest;
uniform sampler2D never_read;
readonly buffer Mixture { float weights[4]; };

#pragma MSP stage(vertex)
in vec3 position;
in vec3 normal;
in vec2 uv;
in vec4 tint;

void main() {
    gl_Position = clip_from_world * vec4(position, 1.0);
    passthrough;
}

#pragma MSP stage(fragment)
void main() {
    vec3 sum = texture(layers[0], uv).rgb * weights[0] + texture(layers[1], uv * 0.5).rgb * weights[1];
    sum += texture(sampler2D(detail, nearest), uv * 2.0).rgb * weights[2];
    out vec4 pixel = vec4(sum, 1.0) * tint;
}

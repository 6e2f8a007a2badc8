#version 450
layout(binding = 4) uniform sampler2D layers[2];
layout(binding = 1) uniform texture2D detail;
layout(binding = 0) uniform sampler nearest;
layout(set = 1, binding = 0) uniform Mixture { float weights[4]; };
layout(location = 1) in vec2 uv;
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 sum = texture(layers[0], uv).rgb * weights[0] + texture(layers[1], uv * 0.5).rgb * weights[1];
    sum += texture(sampler2D(detail, nearest), uv * 2.0).rgb * weights[2];
    pixel = vec4(sum, 1.0) * tint;
}

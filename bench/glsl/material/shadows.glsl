layout(set = 0, binding = 1) uniform Cascades { mat4 shadow_from_world[4]; vec4 splits; } cascades;
layout(set = 0, binding = 2) uniform sampler2DArrayShadow shadow_map;

float sunlight(vec3 point, float depth) {
    int cascade = int(dot(vec3(greaterThan(vec3(depth), cascades.splits.xyz)), vec3(1.0)));
    vec4 projected = cascades.shadow_from_world[cascade] * vec4(point, 1.0);
    vec3 at = projected.xyz / projected.w;
    vec2 texel = 1.0 / vec2(textureSize(shadow_map, 0).xy);
    float sum = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            sum += texture(shadow_map, vec4(at.xy + vec2(x, y) * texel, cascade, at.z - 0.002));
        }
    }
    return sum / 9.0;
}

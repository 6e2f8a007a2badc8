layout(set = 1, binding = 4) uniform sampler2D height_map;

vec2 displace(vec2 uv, vec3 view) {
    float layers = mix(32.0, 8.0, abs(view.z)), depth = 0.0;
    vec2 stride = view.xy / view.z * object.height_scale / layers;
    vec2 dx = dFdx(uv), dy = dFdy(uv);
    float below = 1.0 - textureGrad(height_map, uv, dx, dy).r, before = below;
    while (depth < below) {
        uv -= stride;
        before = below - depth;
        depth += 1.0 / layers;
        below = 1.0 - textureGrad(height_map, uv, dx, dy).r;
    }
    return uv + stride * (below - depth) / (below - depth - before);
}

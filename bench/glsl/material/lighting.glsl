// Cook-Torrance with the GGX distribution.
struct Surface {
    vec3 diffuse;
    vec3 reflectance;
    vec3 normal;
    vec3 view;
    float roughness;
};

float distribution(float n_dot_h, float roughness) {
    float alpha2 = roughness * roughness * roughness * roughness;
    float d = n_dot_h * n_dot_h * (alpha2 - 1.0) + 1.0;
    return alpha2 / (PI * d * d);
}

float visibility(float n_dot_v, float n_dot_l, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return 0.25 / ((n_dot_v * (1.0 - k) + k) * (n_dot_l * (1.0 - k) + k));
}

vec3 fresnel(float cosine, vec3 reflectance) {
    return reflectance + (1.0 - reflectance) * pow(clamp(1.0 - cosine, 0.0, 1.0), 5.0);
}

vec3 direct_light(Surface surface, Light light, vec3 point) {
    vec3 to_light = light.position.xyz - point * light.position.w;
    float falloff = 1.0;
    if (light.position.w != 0.0) {
        float ratio = length(to_light) / light.range;
        falloff = clamp(1.0 - ratio * ratio * ratio * ratio, 0.0, 1.0) / dot(to_light, to_light);
    }
    vec3 l = normalize(to_light), h = normalize(l + surface.view);
    float n_dot_l = max(dot(surface.normal, l), 0.0);
    float n_dot_v = max(dot(surface.normal, surface.view), 1e-4);
    vec3 f = fresnel(dot(h, surface.view), surface.reflectance);
    vec3 specular = f * distribution(max(dot(surface.normal, h), 0.0), surface.roughness)
        * visibility(n_dot_v, n_dot_l, surface.roughness);
    return ((1.0 - f) * surface.diffuse / PI + specular) * light.color * falloff * n_dot_l;
}

vec3 tone_map(vec3 color) {
    color *= scene.exposure;
    return clamp(color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14), 0.0, 1.0);
}

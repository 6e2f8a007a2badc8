layout(set = 0, binding = 3) uniform samplerCube irradiance_map;
layout(set = 0, binding = 4) uniform samplerCube radiance_map;
layout(set = 0, binding = 5) uniform sampler2D brdf_table;

vec3 environment_light(Surface surface) {
    float n_dot_v = max(dot(surface.normal, surface.view), 0.0);
    float level = surface.roughness * float(textureQueryLevels(radiance_map) - 1);
    vec3 mirrored = textureLod(radiance_map, reflect(-surface.view, surface.normal), level).rgb;
    vec2 terms = texture(brdf_table, vec2(n_dot_v, surface.roughness)).rg;
    vec3 f = fresnel(n_dot_v, surface.reflectance);
    vec3 diffuse = texture(irradiance_map, surface.normal).rgb * surface.diffuse;
    return (1.0 - f) * diffuse + mirrored * (f * terms.x + terms.y);
}

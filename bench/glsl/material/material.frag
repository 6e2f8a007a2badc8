#define SIDE in
#include "scene.glsl"
#include "varyings.glsl"
#include "lighting.glsl"
#if PARALLAX
#include "parallax.glsl"
#endif
#if SHADOWS
#include "shadows.glsl"
#endif
#if ENVIRONMENT
#include "environment.glsl"
#endif
layout(set = 1, binding = 0) uniform sampler2D color_map;
layout(set = 1, binding = 1) uniform sampler2D finish_map;
layout(set = 1, binding = 2) uniform sampler2D emission_map;
#if NORMAL_MAP
layout(set = 1, binding = 3) uniform sampler2D normal_map;
#endif
layout(location = 0) out vec4 pixel;

void main() {
    Surface surface;
    surface.normal = normalize(facing);
    surface.view = normalize(scene.eye - point);
    vec2 at = coordinates;
#if NORMAL_MAP || PARALLAX
    vec3 t = normalize(along.xyz - surface.normal * dot(surface.normal, along.xyz));
    mat3 frame = mat3(t, cross(surface.normal, t) * along.w, surface.normal);
#endif
#if PARALLAX
    at = displace(at, surface.view * frame);
#endif
#if NORMAL_MAP
    surface.normal = normalize(frame * (texture(normal_map, at).xyz * 2.0 - 1.0));
#endif
    vec4 base = texture(color_map, at) * object.base_color;
#if VERTEX_COLORS
    base *= tint;
#endif
#if ALPHA_TEST
    if (base.a < object.alpha_cutoff) discard;
#endif
    vec3 finish = texture(finish_map, at).rgb * vec3(1.0, object.roughness, object.metalness);
    surface.roughness = max(finish.g, 0.04);
    surface.diffuse = base.rgb * (1.0 - finish.b);
    surface.reflectance = mix(vec3(0.04), base.rgb, finish.b);

    vec3 lit = direct_light(surface, scene.lights[0], point);
#if SHADOWS
    lit *= sunlight(point, distance(scene.eye, point));
#endif
    for (uint i = 1; i < scene.light_count; i++) lit += direct_light(surface, scene.lights[i], point);
#if ENVIRONMENT
    lit += environment_light(surface) * finish.r;
#else
    lit += scene.ambient * surface.diffuse * finish.r;
#endif
    lit += texture(emission_map, at).rgb * object.emission;
#if FOG
    lit = mix(scene.fog_color, lit, exp(-scene.fog_density * distance(scene.eye, point)));
#endif
    pixel = vec4(tone_map(lit), base.a);
}

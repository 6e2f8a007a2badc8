// A forward-shaded material with eight features. material.vert and material.frag are the same with macros.
import scene;
import lighting;
import skinning;
import parallax;
import shadows;
import environment;

layout(constant_id = auto) const bool SKINNED = false;
layout(constant_id = auto) const bool VERTEX_COLORS = false;
layout(constant_id = auto) const bool NORMAL_MAP = false;
layout(constant_id = auto) const bool PARALLAX = false;
layout(constant_id = auto) const bool ALPHA_TEST = false;
layout(constant_id = auto) const bool SHADOWS = false;
layout(constant_id = auto) const bool ENVIRONMENT = false;
layout(constant_id = auto) const bool FOG = false;

#pragma MSP stage(vertex)
in vec3 position;
in vec3 normal;
in vec4 tangent;
in vec2 uv;
in vec4 color;
in uvec4 joints;
in vec4 weights;

void main() {
    mat4 model = object.world_from_model;
    if (SKINNED) model *= skin(joints, weights);
    out vec3 point = (model * vec4(position, 1.0)).xyz;
    out vec3 facing = mat3(model) * normal;
    out vec4 along = vec4(mat3(model) * tangent.xyz, tangent.w);
    gl_Position = scene.clip_from_world * vec4(point, 1.0);
    passthrough;
}

#pragma MSP stage(fragment)
layout(set = 1) uniform sampler2D color_map, finish_map, emission_map, normal_map;

void main() {
    Surface surface;
    surface.normal = normalize(facing);
    surface.view = normalize(scene.eye - point);
    vec2 at = uv;
    if (NORMAL_MAP || PARALLAX) {
        vec3 t = normalize(along.xyz - surface.normal * dot(surface.normal, along.xyz));
        mat3 frame = mat3(t, cross(surface.normal, t) * along.w, surface.normal);
        if (PARALLAX) at = displace(at, surface.view * frame);
        if (NORMAL_MAP) surface.normal = normalize(frame * (texture(normal_map, at).xyz * 2.0 - 1.0));
    }
    vec4 base = texture(color_map, at) * object.base_color;
    if (VERTEX_COLORS) base *= color;
    if (ALPHA_TEST && base.a < object.alpha_cutoff) discard;
    vec3 finish = texture(finish_map, at).rgb * vec3(1.0, object.roughness, object.metalness);
    surface.roughness = max(finish.g, 0.04);
    surface.diffuse = base.rgb * (1.0 - finish.b);
    surface.reflectance = mix(vec3(0.04), base.rgb, finish.b);

    vec3 lit = direct_light(surface, scene.lights[0], point);
    if (SHADOWS) lit *= sunlight(point, distance(scene.eye, point));
    for (uint i = 1; i < scene.light_count; i++) lit += direct_light(surface, scene.lights[i], point);
    if (ENVIRONMENT) lit += environment_light(surface) * finish.r;
    else lit += scene.ambient * surface.diffuse * finish.r;
    lit += texture(emission_map, at).rgb * object.emission;
    if (FOG) lit = mix(scene.fog_color, lit, exp(-scene.fog_density * distance(scene.eye, point)));
    out vec4 pixel = vec4(tone_map(lit), base.a);
}

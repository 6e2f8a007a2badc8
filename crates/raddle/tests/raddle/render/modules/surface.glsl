// A lit surface for materials to import.
layout(constant_id = auto) const bool use_fog = false;
const float fog_density = 0.01;

uniform Camera { mat4 clip_from_world; vec3 eye; vec3 light; };

#pragma MSP stage(vertex)
in vec3 position;
in vec3 normal;
out Surface { vec3 point; vec3 facing; } surface;

void main() {
    surface.point = position;
    surface.facing = normal;
    gl_Position = clip_from_world * vec4(position, 1.0);
}

#pragma MSP stage(fragment)
virtual vec3 albedo() { return vec3(0.75); }

void main() {
    vec3 lit = albedo() * max(dot(normalize(surface.facing), light), 0.125);
    if (use_fog)
        lit = mix(vec3(0.5, 0.625, 0.75), lit, exp(-fog_density * distance(eye, surface.point)));
    out vec4 pixel = vec4(lit, 1.0);
}

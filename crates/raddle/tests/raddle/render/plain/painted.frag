#version 450
layout(constant_id = 0) const bool use_fog = false;
layout(constant_id = 1) const int stripes = 2;
layout(push_constant) uniform Push { vec3 light; vec3 eye; };
layout(binding = 0) uniform sampler2D paint;
layout(location = 1) in vec3 point;
layout(location = 0) in vec3 facing;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 albedo = vec3(0.875, 0.5, 0.25);
    if (stripes > 0)
        albedo = texture(paint, vec2(point.x * 0.03125 * float(stripes), 0.0625)).rgb;
    vec3 lit = albedo * max(dot(normalize(facing), light), 0.125);
    if (use_fog)
        lit = mix(vec3(0.5, 0.625, 0.75), lit, exp(-0.0625 * distance(eye, point)));
    pixel = vec4(lit, 1.0);
}

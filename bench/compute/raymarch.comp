#version 450
// Sphere tracing of a signed distance field, with soft shadows and ambient occlusion.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) writeonly uniform image2D picture;
layout(push_constant) uniform Camera { vec3 eye; float time; };

float box(vec3 p, vec3 b) {
    vec3 q = abs(p) - b;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float torus(vec3 p, vec2 t) {
    return length(vec2(length(p.xz) - t.x, p.y)) - t.y;
}

float smoothUnion(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

// The distance, and the material.
vec2 scene(vec3 p) {
    vec2 hit = vec2(p.y, 0.0);
    vec3 q = p - vec3(0.0, 0.9, 0.0);
    float c = cos(time), s = sin(time);
    q.xy = mat2(c, -s, s, c) * q.xy;
    float body = smoothUnion(torus(q, vec2(0.8, 0.18)), length(q) - 0.5, 0.3);
    if (body < hit.x) hit = vec2(body, 1.0);
    vec3 r = vec3(mod(p.x, 4.0) - 2.0, p.y - 0.6, mod(p.z, 4.0) - 2.0);
    float pillars = box(r, vec3(0.2, 0.6, 0.2)) - 0.05;
    if (pillars < hit.x) hit = vec2(pillars, 2.0);
    return hit;
}

vec3 normalAt(vec3 p) {
    const vec2 k = vec2(1.0, -1.0) * 0.002;
    return normalize(k.xyy * scene(p + k.xyy).x + k.yyx * scene(p + k.yyx).x +
                     k.yxy * scene(p + k.yxy).x + k.xxx * scene(p + k.xxx).x);
}

float shadow(vec3 origin, vec3 direction) {
    float light = 1.0;
    for (float t = 0.03; t < 6.0;) {
        float d = scene(origin + direction * t).x;
        if (d < 0.001) return 0.0;
        light = min(light, 8.0 * d / t);
        t += clamp(d, 0.05, 0.5);
    }
    return light;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(picture);
    if (pixel.x >= size.x || pixel.y >= size.y) return;

    vec2 uv = (2.0 * vec2(pixel) + 1.0 - vec2(size)) / float(size.y);
    vec3 forward = normalize(vec3(0.0, 0.7, 0.0) - eye);
    vec3 right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    vec3 ray = normalize(mat3(right, cross(forward, right), forward) * vec3(uv, 1.8));

    vec3 sky = vec3(0.6, 0.75, 0.95) - 0.5 * max(ray.y, 0.0), color = sky;
    float t = 0.0;
    for (int i = 0; i < 96 && t < 30.0; i++) {
        vec3 p = eye + ray * t;
        vec2 hit = scene(p);
        if (hit.x < 0.001 * t) {
            vec3 albedo;
            switch (int(hit.y)) {
                case 0: albedo = vec3(0.35 + 0.1 * sin(3.0 * p.x) * sin(3.0 * p.z)); break;
                case 1: albedo = vec3(0.8, 0.3, 0.15); break;
                default: albedo = vec3(0.3, 0.45, 0.6); break;
            }
            vec3 n = normalAt(p), sun = normalize(vec3(0.6, 0.7, -0.4));
            float occlusion = 0.0;
            for (int j = 1; j <= 4; j++) {
                float reach = 0.06 * float(j);
                occlusion += (reach - scene(p + n * reach).x) / float(j);
            }
            float direct = max(dot(n, sun), 0.0) * shadow(p + 0.01 * n, sun);
            float gloss = pow(max(dot(n, normalize(sun - ray)), 0.0), 32.0);
            color = albedo * (direct + 0.3 * clamp(1.0 - 4.0 * occlusion, 0.0, 1.0));
            color = mix(color + gloss * direct, sky, 1.0 - exp(-0.002 * t * t));
            break;
        }
        t += hit.x;
    }
    imageStore(picture, pixel, vec4(pow(color, vec3(0.4545)), 1.0));
}

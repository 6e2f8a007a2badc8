// Ridges of sand that drift past a low sun. Derivatives keep their edges smooth at any size.
//
//     raddle run examples/dunes.frag -o dunes.png --size 1920x1080 --start 2.5

const int RIDGES = 6;

// How much of the pixel lies where `height` is negative.
float cover(float height) {
    return clamp(0.5 - height / fwidth(height), 0.0, 1.0);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (fragCoord - 0.5 * iResolution.xy) / iResolution.y;
    float fromSun = distance(p, vec2(0.35, 0.17));
    vec3 haze = vec3(1.0, 0.72, 0.45);
    vec3 color = mix(haze, vec3(0.25, 0.3, 0.55), smoothstep(0.0, 0.6, p.y));
    color += 0.3 * exp(-7.0 * fromSun);
    color = mix(color, vec3(1.0, 0.97, 0.85), cover(fromSun - 0.07));

    for (int i = 0; i < RIDGES; i++) {
        float near = float(i + 1) / float(RIDGES);
        float x = p.x * (7.0 - 4.5 * near) + 0.3 * iTime * near + 2.4 * float(i);
        float crest = 0.16 - 0.5 * near + (0.02 + 0.05 * near) * sin(x + 0.6 * sin(x));
        float depth = crest - p.y;
        float ripples = 0.04 * near * sin(130.0 * depth / near + 4.0 * sin(3.0 * x));
        vec3 sand = mix(haze, vec3(0.5, 0.2, 0.12), 0.15 + 0.75 * near);
        color = mix(color, sand * (1.0 - 1.2 * depth + ripples), cover(-depth));
    }
    fragColor = vec4(color, 1.0);
}

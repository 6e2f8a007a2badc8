#version 450
// Compresses a texture to BC1. Each invocation fits the principal axis of a block of 4x4 texels, takes
// the extreme colours along it, and picks the nearest of the four palette entries for each texel.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1) writeonly buffer Blocks { uvec2 blocks[]; };

uint quantize(inout vec3 color) {
    const vec3 levels = vec3(31.0, 63.0, 31.0);
    uvec3 q = uvec3(clamp(color, 0.0, 1.0) * levels + 0.5);
    color = vec3(q) / levels;
    return q.r << 11 | q.g << 5 | q.b;
}

void main() {
    ivec2 block = ivec2(gl_GlobalInvocationID.xy), count = textureSize(source, 0) / 4;
    if (any(greaterThanEqual(block, count))) return;

    vec3 texels[16], mean = vec3(0.0);
    for (int i = 0; i < 16; i++) {
        texels[i] = texelFetch(source, block * 4 + ivec2(i & 3, i >> 2), 0).rgb;
        mean += texels[i];
    }
    mean /= 16.0;

    mat3 covariance = mat3(1e-6);
    for (int i = 0; i < 16; i++) covariance += outerProduct(texels[i] - mean, texels[i] - mean);
    vec3 axis = vec3(0.9, 1.0, 0.7);
    for (int i = 0; i < 4; i++) axis = normalize(covariance * axis);

    int least = 0, greatest = 0;
    float low = dot(texels[0], axis), high = low;
    for (int i = 1; i < 16; i++) {
        float along = dot(texels[i], axis);
        if (along < low) { low = along; least = i; }
        if (along > high) { high = along; greatest = i; }
    }

    vec3 palette[4];
    palette[0] = texels[greatest];
    palette[1] = texels[least];
    uint first = quantize(palette[0]), second = quantize(palette[1]);
    if (first < second) {
        uint code = first; first = second; second = code;
        vec3 color = palette[0]; palette[0] = palette[1]; palette[1] = color;
    }
    palette[2] = mix(palette[0], palette[1], 1.0 / 3.0);
    palette[3] = mix(palette[0], palette[1], 2.0 / 3.0);

    uint indices = 0;
    for (int i = 0; i < 16 && first != second; i++) {
        uint best = 0;
        float error = 1e9;
        for (uint j = 0; j < 4; j++) {
            vec3 d = (texels[i] - palette[j]) * vec3(0.55, 0.77, 0.33);
            if (dot(d, d) < error) { error = dot(d, d); best = j; }
        }
        indices |= best << (2 * i);
    }
    blocks[block.y * count.x + block.x] = uvec2(first | second << 16, indices);
}

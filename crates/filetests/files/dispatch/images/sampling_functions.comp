// test run
// run: -> 4.0 5.0 2.0 1.0 8.0 9.0 6.0 5.0 4.0 6.0 7.0 9.0 3.0 5.0 2.0 4.0 4.5 7.0
// image 1: r32f 4x4 1.0 2.0 3.0 0.0 4.0 5.0 6.0 0.0 7.0 8.0 9.0 0.0 0*4
// image 3: r32f 2x2x2 1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0
// image 4: r32f 2x1x3 1.0 2.0 3.0 4.0 6.0 8.0
// Gathers, offsets, projections, volumes and layers, with a sampler that is apart from its images.
#version 450
layout(binding = 0) buffer Out { vec4 gathered, shifted, scattered; float results[6]; };
layout(binding = 1) uniform texture2D plane;
layout(binding = 2) uniform sampler linear;
layout(binding = 3) uniform texture3D volume;
layout(binding = 4) uniform texture2DArray layers;
#define PLANE sampler2D(plane, linear)
float fetch(texture2D image, ivec2 at) { return texelFetchOffset(sampler2D(image, linear), at, 0, ivec2(-1, 1)).x; }
void main() {
    gathered = textureGather(PLANE, vec2(0.25));
    shifted = textureGatherOffset(PLANE, vec2(0.25), ivec2(1));
    scattered = textureGatherOffsets(PLANE, vec2(0.25), ivec2[](ivec2(0, 1), ivec2(2, 1), ivec2(0, 2), ivec2(2, 2)));
    results = float[](
        textureLod(PLANE, vec2(0.25), 0).x,
        textureGradOffset(PLANE, vec2(0.125), vec2(0), vec2(0), ivec2(1)).x,
        textureProjLod(PLANE, vec3(0.75, 0.25, 2), 0).x,
        fetch(plane, ivec2(1, 0)),
        textureLod(sampler3D(volume, linear), vec3(0.5), 0).x,
        textureLod(sampler2DArray(layers, linear), vec3(0.5, 0.5, 1.7), 0).x);
}

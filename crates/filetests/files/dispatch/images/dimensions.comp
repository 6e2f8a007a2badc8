// test run
// run: -> 3 6 7 4 2 2 2 3 3 2 4
// image 1: r32i 3 1 2 3
// image 2: r32i 2x2x2 1 2 3 4 5 6 7 8
// image 3: r32i 3x2 1 2 3 4 7 6
// image 4: r32i 4 1 2 3 4
// Images have one to three coordinates, of which x runs fastest and a layer slowest.
#version 450
layout(binding = 0) buffer Out { int results[]; };
layout(binding = 1, r32i) uniform readonly iimage1D line;
layout(binding = 2, r32i) uniform readonly iimage3D volume;
layout(binding = 3, r32i) uniform readonly iimage1DArray lines;
layout(binding = 4) uniform isamplerBuffer texels;
void main() {
    int all[] = int[](
        imageLoad(line, 2).x, imageLoad(volume, ivec3(1, 0, 1)).x, imageLoad(lines, ivec2(1, 1)).x, texelFetch(texels, 3).x,
        imageSize(volume).x, imageSize(volume).y, imageSize(volume).z, imageSize(line), imageSize(lines).x, imageSize(lines).y,
        textureSize(texels));
    for (int i = 0; i < all.length(); i++) results[i] = all[i];
}

// test run
// run: -1 2 -> -1 2 0 1 0 0 0 0 0
// image 1: r32i 2x2 1 2 3 4 -> 1 2 3 4
// image 2: rgba8ui 1x1 u8 1 2 3 4
// finds: 6: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `picture`, but texel (2, 0) is outside the 2x2 image at slot 1
// finds: 7: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `map`, but texel (0, -1) is outside the 1x1 image at slot 2
// finds: 8: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) writes `picture`, but texel (-1, 1) is outside the 2x2 image at slot 1
// finds: 9: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) atomically updates `picture`, but texel (2, 0) is outside the 2x2 image at slot 1
// Outside an image, each stored channel reads as 0 and a write is dropped. It does not reach the next row.
#version 450
layout(binding = 0) buffer Data { int minus, two; ivec2 loaded; uvec4 fetched; int old; };
layout(binding = 1, r32i) uniform iimage2D picture;
layout(binding = 2) uniform usampler2D map;
void main() {
    loaded = imageLoad(picture, ivec2(two, 0)).xw;
    fetched = texelFetch(map, ivec2(0, minus), 0);
    imageStore(picture, ivec2(minus, 1), ivec4(9));
    old = imageAtomicAdd(picture, ivec2(two, 0), 9);
}

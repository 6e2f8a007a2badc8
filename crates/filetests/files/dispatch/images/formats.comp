// test run
// run: -> 1.0 0.0 0.0 1.0 -1.0 1.0 0.0 1.0 -7 0 0 1
// image 1: rgba8 1 u8 255 0 0 255 -> u8 0 64 255 51
// image 2: rg16_snorm 1 i16 -32768 32767 -> i16 -32767 8192
// image 3: r8i 1 i8 -7 -> i8 -100
// image 4: rgba16f 1 -> f16 0.5 -2.0 0.0999756 1000.0
// Texels are converted as their format says, and channels that it lacks are 0, or 1 for alpha.
#version 450
layout(binding = 0) buffer Out { vec4 colour, normal; ivec4 number; };
layout(binding = 1, rgba8) uniform image2D colours;
layout(binding = 2, rg16_snorm) uniform image2D normals;
layout(binding = 3, r8i) uniform iimage2D numbers;
layout(binding = 4, rgba16f) uniform writeonly image2D halves;
void main() {
    colour = imageLoad(colours, ivec2(0));
    normal = imageLoad(normals, ivec2(0));
    number = imageLoad(numbers, ivec2(0));
    imageStore(colours, ivec2(0), vec4(-1, 0.25, 2, 0.2));
    imageStore(normals, ivec2(0), vec4(-3, 0.25, 0, 0));
    imageStore(numbers, ivec2(0), ivec4(-100));
    imageStore(halves, ivec2(0), vec4(0.5, -2, 0.1, 1000));
}

// test pass samplers for=glsl330
// OpenGL gets one sampler for the pair.
#version 450
layout(binding = 1) uniform texture2D picture;
layout(binding = 2) uniform sampler nearest;
layout(location = 0) out vec4 color;
void main() { color = texture(sampler2D(picture, nearest), vec2(0.5)); }
// ==== test pass samplers for=glsl330
const c0: f32 = 0.5
const c1: f32x2 = composite(c0, c0)
global g0: ptr<UniformConstant, image<f32 Dim2D Unknown 0>> "picture" [DescriptorSet 0, Binding 1]
global g1: ptr<UniformConstant, sampler> "nearest" [DescriptorSet 0, Binding 2]
global g2: ptr<Output, f32x4> "color" [Location 0]
global g3: ptr<UniformConstant, sampled<image<f32 Dim2D Unknown 0>>> "picture_nearest" [DescriptorSet 0, Binding 1]
entry Fragment f0 "main" [OriginUpperLeft] (g2)
function f0 -> void "main" {
b0:
    %0: sampled<image<f32 Dim2D Unknown 0>> = load g3
    %1: f32x4 = image_sample_implicit_lod %0, c1
    store g2, %1
    return
}

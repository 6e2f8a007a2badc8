// test write ir
// The front end gives locals in memory, and a merge hint for each construct.
#version 450
layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    vec4 texel = texture(map, uv);
    if (texel.a < 0.5) discard;
    color = texel;
}
// ==== test write ir
global g0: ptr<UniformConstant, sampled<image<f32 Dim2D Unknown 0>>> "map" [DescriptorSet 0, Binding 0]
global g1: ptr<Input, f32x2> "uv" [Location 0]
global g2: ptr<Output, f32x4> "color" [Location 0]
entry Fragment f0 "main" [OriginUpperLeft] (g0, g1, g2)
function f0 -> void "main" {
    %0 = local f32x4 "texel"
b0:
    %1: f32x2 = load g1
    %2: sampled<image<f32 Dim2D Unknown 0>> = load g0
    %3: f32x4 = image_sample_implicit_lod %2, %1
    store %0, %3
    %4: ptr<Function, f32> = access %0, 3:u32
    %5: f32 = load %4
    %6: bool = flt %5, 0.5
    merge b2
    branch %6, b1, b2
b1:
    demote_to_helper_invocation
    jump b2
b2:
    %7: f32x4 = load %0
    store g2, %7
    return
}

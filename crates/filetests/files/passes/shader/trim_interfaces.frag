// test pass trim-interfaces
// count 1: entry ... (g0, g3)
// test pass trim-interfaces --preserve-bindings
// check: entry ... (g0, g1, g3)
// An interface keeps its outputs and the resources that the code names. Writers add the inputs
// that are still read.
#version 450
layout(binding = 0) uniform sampler2D used;
layout(binding = 1) uniform sampler2D spare;
layout(location = 0) in vec2 unread;
layout(location = 0) out vec4 color;
void main() { color = texture(used, vec2(0.5)); }
// ==== test pass trim-interfaces
const c0: f32 = 0.5
const c1: f32x2 = composite(c0, c0)
global g0: ptr<UniformConstant, sampled<image<f32 Dim2D Unknown 0>>> "used" [DescriptorSet 0, Binding 0]
global g1: ptr<UniformConstant, sampled<image<f32 Dim2D Unknown 0>>> "spare" [DescriptorSet 0, Binding 1]
global g2: ptr<Input, f32x2> "unread" [Location 0]
global g3: ptr<Output, f32x4> "color" [Location 0]
entry Fragment f0 "main" [OriginUpperLeft] (g0, g3)
function f0 -> void "main" {
b0:
    %0: sampled<image<f32 Dim2D Unknown 0>> = load g0
    %1: f32x4 = image_sample_implicit_lod %0, c1
    store g3, %1
    return
}

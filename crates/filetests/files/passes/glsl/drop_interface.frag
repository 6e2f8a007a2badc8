// test pass drop-interface for=wgsl
// An input that nothing reads leaves the interface.
#version 450
layout(location = 0) in vec4 unused;
layout(location = 0) out vec4 color;
void main() { color = vec4(1.0); }
// ==== test pass drop-interface for=wgsl
const c0: f32 = 1.0
const c1: f32x4 = composite(c0, c0, c0, c0)
global g0: ptr<Input, f32x4> "unused" [Location 0]
global g1: ptr<Output, f32x4> "color" [Location 0]
entry Fragment f0 "main" [OriginUpperLeft] ()
function f0 -> void "main" {
b0:
    store g1, c1
    return
}

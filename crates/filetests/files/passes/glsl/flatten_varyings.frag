// test pass flatten-varyings for=wgsl
// A matrix becomes an input for each column.
#version 450
layout(location = 1) in mat2 frame;
layout(location = 0) out vec2 color;
void main() { color = frame[1]; }
// ==== test pass flatten-varyings for=wgsl
global g0: ptr<Input, f32x2x2> "frame" [Location 1]
global g1: ptr<Output, f32x2> "color" [Location 0]
global g2: ptr<Private, f32x2x2> "frame"
global g3: ptr<Input, f32x2> "frame_0" [Location 1]
global g4: ptr<Input, f32x2> "frame_1" [Location 2]
entry Fragment f0 "main" [OriginUpperLeft] (g3, g4, g1)
function f0 -> void "main" {
b0:
    %0: ptr<Private, f32x2> = access g2, 0:u32
    %1: f32x2 = load g3
    store %0, %1
    %2: ptr<Private, f32x2> = access g2, 1:u32
    %3: f32x2 = load g4
    store %2, %3
    %4: ptr<Private, f32x2> = access g2, 1
    %5: f32x2 = load %4
    store g1, %5
    return
}

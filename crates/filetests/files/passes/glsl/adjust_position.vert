// test pass adjust-position --flip-y --gl-depth
// Both changes are made as the stage ends.
#version 450
void main() { gl_Position = vec4(1.0, 2.0, 3.0, 4.0); }
// ==== test pass adjust-position --flip-y --gl-depth
struct s0 "gl_PerVertex" [Block] { f32x4 "gl_Position" [BuiltIn 0], f32 "gl_PointSize" [BuiltIn 1], array<f32, c5> "gl_ClipDistance" [BuiltIn 3], array<f32, c5> "gl_CullDistance" [BuiltIn 4] }
const c0: f32 = 1.0
const c1: f32 = 2.0
const c2: f32 = 3.0
const c3: f32 = 4.0
const c4: f32x4 = composite(c0, c1, c2, c3)
const c5: u32 = 1:u32
global g0: ptr<Output, s0> ""
entry Vertex f0 "main" [] ()
function f0 -> void "main" {
b0:
    %0: ptr<Output, f32x4> = access g0, 0
    store %0, c4
    %1: ptr<Output, f32> = access g0, 0:u32, 1:u32
    %2: f32 = load %1
    %3: f32 = fneg %2
    store %1, %3
    %4: ptr<Output, f32> = access g0, 0:u32, 2:u32
    %5: f32 = load %4
    %6: ptr<Output, f32> = access g0, 0:u32, 3:u32
    %7: f32 = load %6
    %8: f32 = fmul 2.0, %5
    %9: f32 = fsub %8, %7
    store %4, %9
    return
}

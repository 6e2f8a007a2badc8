// test pass legalize
// count 1: load.ro
// count 1: store.rw
// A texel of up to a word is one access, under the mask that it is inside its image.
#version 450
layout(binding = 0, rg8) uniform readonly image2D source;
layout(binding = 1, rg16f) uniform writeonly image1D target;
void main() { imageStore(target, 3, imageLoad(source, ivec2(gl_WorkGroupID))); }
// ==== test pass legalize
function f0 -> void {
b0:
    %0: i32 = row
    %1: i32 = uniform.0
    %2: i32 = uniform.1
    %3: i32 = uniform.2
    %4: i32 = uniform.3
    %5: i32 = uniform.4
    jump b1
b1:
    %6: bool = ult %1, %4
    %7: bool = ult %0, %3
    %8: bool = and %6, %7
    %9: i32 = imul %1, %3
    %10: i32 = iadd %9, %0
    %11: i32 = imul %10, 2
    %12: i32 = load.ro0.2 %8, %11
    %13: i32 = select %8, %12, 0
    %14: i32 = bitand %13, 255
    %15: i32 = ushr %13, 8
    %16: i32 = bitand %15, 255
    %17: f32 = stof %14
    %18: f32 = stof %16
    %19: f32 = fmul %17, -2.3191758e-10
    %20: f32 = fma %17, 0.003921569, %19
    %21: f32 = fmul %18, -2.3191758e-10
    %22: f32 = fma %18, 0.003921569, %21
    %23: bool = ult 3, %5
    %24: i32 = ftohalf %20
    %25: f32 = halftof %24
    %26: i32 = ftohalf %22
    %27: f32 = halftof %26
    %28: i32 = shl %26, 16
    %29: i32 = bitor %24, %28
    store.rw1.4 %23, 12, %29
    jump b2
b2:
    return
}
; parameters: [GroupY, GroupZ, Side(Slot { set: 0, binding: 0 }, 0), Side(Slot { set: 0, binding: 0 }, 1), Side(Slot { set: 0, binding: 1 }, 0)]
; buffers: [Bound(Slot { set: 0, binding: 0 }), Bound(Slot { set: 0, binding: 1 })]

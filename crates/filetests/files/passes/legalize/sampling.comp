// test pass legalize
// not: ult
// not: umod
// A sample is inside its image once it is wrapped, so it needs no mask.
#version 450
layout(binding = 0) uniform sampler1D ramp;
layout(binding = 1) buffer Data { float x; };
void main() { x = textureLod(ramp, x, 0.0).r; }
// ==== test pass legalize
function f0 -> void {
b0:
    %0: i32 = uniform.0
    jump b1
b1:
    %1: f32 = load.rw0.4 true, 0
    %2: f32 = stof %0
    %3: f32 = precise fmul %1, %2
    %4: f32 = precise fsub %3, 0.5
    %5: f32 = precise floor %4
    %6: f32 = precise fsub %4, %5
    %7: f32 = precise fmax %6, 0.0
    %8: i32 = isub %0, 1
    %9: f32 = stof %8
    %10: f32 = fmax %5, -1.0
    %11: f32 = fmin %10, %9
    %12: i32 = ftos %11
    %13: i32 = smax %12, 0
    %14: i32 = iadd %12, 1
    %15: i32 = smin %14, %8
    %16: i32 = imul %13, 16
    %17: i32 = imul %15, 16
    %18: i32 = imul 16, %0
    %19: f32 = load.ro1.4 true, %16
    %20: i32 = iadd %16, 4
    %21: f32 = load.ro1.4 true, %20
    %22: i32 = iadd %16, 8
    %23: f32 = load.ro1.4 true, %22
    %24: i32 = iadd %16, 12
    %25: f32 = load.ro1.4 true, %24
    %26: f32 = load.ro1.4 true, %17
    %27: i32 = iadd %17, 4
    %28: f32 = load.ro1.4 true, %27
    %29: i32 = iadd %17, 8
    %30: f32 = load.ro1.4 true, %29
    %31: i32 = iadd %17, 12
    %32: f32 = load.ro1.4 true, %31
    %33: f32 = fsub %26, %19
    %34: f32 = fma %33, %7, %19
    %35: f32 = fsub %28, %21
    %36: f32 = fma %35, %7, %21
    %37: f32 = fsub %30, %23
    %38: f32 = fma %37, %7, %23
    %39: f32 = fsub %32, %25
    %40: f32 = fma %39, %7, %25
    store.rw0.4 true, 0, %34
    jump b2
b2:
    return
}
; parameters: [Side(Slot { set: 0, binding: 0 }, 0)]
; buffers: [Bound(Slot { set: 0, binding: 1 }), Bound(Slot { set: 0, binding: 0 })]

// test pass buffer-layouts for=wgsl
// run: f32 1.0 2.0 3.0 4.0 0.0 0.0 -> f32 1.0 2.0 3.0 4.0 2.0 4.0
// A row-major matrix becomes words, and its neighbour stays.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0, row_major) buffer Data { mat2 turn; vec2 column; };
void main() { column = turn[1]; }
// ==== test pass buffer-layouts for=wgsl
struct s0 "Data" [Block] { f32x2x2 "turn" [Offset 0, RowMajor, MatrixStride 8], f32x2 "column" [Offset 16] }
struct s1 "Data" [Block] { array<u32, c1, 4> "turn" [Offset 0], f32x2 "column" [Offset 16] }
const c0: void = #1
const c1: u32 = 4:u32
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
global g1: ptr<StorageBuffer, s1> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
b0:
    %0: ptr<StorageBuffer, u32> = access g1, 0:u32, 1:u32
    %1: ptr<StorageBuffer, u32> = access g1, 0:u32, 3:u32
    %2: u32 = load %0
    %3: u32 = load %1
    %4: u32x2 = construct %2, %3
    %5: f32x2 = bitcast %4
    %6: ptr<StorageBuffer, f32x2> = access g1, 1:u32
    store %6, %5
    return
}

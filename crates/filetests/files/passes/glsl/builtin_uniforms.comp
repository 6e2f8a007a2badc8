// test pass builtin-uniforms for=hlsl
// HLSL reads the number of workgroups from a block.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int items[]; };
void main() { items[0] = int(gl_NumWorkGroups.x); }
// ==== test pass builtin-uniforms for=hlsl
struct s0 "Data" [Block] { array<i32, _, 4> "items" [Offset 0] }
struct s1 "Groups" [Block] { u32x3 "count" [Offset 0] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
global g1: ptr<Input, u32x3> "gl_NumWorkGroups" [BuiltIn 24]
global g2: ptr<Uniform, s1> "Groups" [DescriptorSet 0, Binding 11]
global g3: ptr<Private, u32x3> "NumWorkgroups"
entry GLCompute f0 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "main" {
b0:
    %0: ptr<Uniform, u32x3> = access g2, 0:u32
    %1: u32x3 = load %0
    store g3, %1
    %2: ptr<Private, u32> = access g3, 0:u32
    %3: u32 = load %2
    %4: i32 = bitcast %3
    %5: ptr<StorageBuffer, i32> = access g0, 0, 0
    store %5, %4
    return
}

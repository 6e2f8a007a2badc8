// test pass drop-notes for=wgsl
// A message for a debugger goes, and the rest stays.
#version 450
#extension GL_EXT_debug_printf : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int items[]; };
void main() { debugPrintfEXT("%d", items[0]++); }
// ==== test pass drop-notes for=wgsl
struct s0 "Data" [Block] { array<i32, _, 4> "items" [Offset 0] }
const c0: void = "%d"
const c1: void = "NonSemantic.DebugPrintf"
const c2: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f0 "main" [LocalSize c2 c2 c2] (g0)
function f0 -> void "main" {
b0:
    %0: ptr<StorageBuffer, i32> = access g0, 0, 0
    %1: i32 = load %0
    %2: i32 = iadd %1, 1
    %3: ptr<StorageBuffer, i32> = access g0, 0, 0
    store %3, %2
    return
}

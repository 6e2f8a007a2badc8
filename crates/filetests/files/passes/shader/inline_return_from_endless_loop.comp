// test pass inline
// check: group_elect
// then: group_ballot
// The only return is in a loop with no other way out. What is before it stays in the loop, and what follows the call does not.
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
layout(binding = 0) buffer Data { bool is_ready, is_first; uvec4 votes; };
void wait() {
    for (;;) {
        if (is_ready) {
            is_first = subgroupElect();
            return;
        }
    }
}
void main() {
    wait();
    votes = subgroupBallot(true);
}
// ==== test pass inline
struct s0 "Data" [Block] { u32 "is_ready" [Offset 0], u32 "is_first" [Offset 4], u32x4 "votes" [Offset 16] }
const c0: void = #1
global g0: ptr<StorageBuffer, s0> "" [DescriptorSet 0, Binding 0]
entry GLCompute f1 "main" [LocalSize c0 c0 c0] (g0)
function f0 -> void "wait" {
b0:
    jump b1
b1:
    merge b4 continue b6
    jump b2
b2:
    %0: ptr<StorageBuffer, u32> = access g0, 0
    %1: u32 = load %0
    %2: bool = ine %1, 0:u32
    merge b5
    branch %2, b3, b5
b3:
    %3: bool = group_elect 3:u32
    %4: u32 = select %3, 1:u32, 0:u32
    %5: ptr<StorageBuffer, u32> = access g0, 1
    store %5, %4
    jump b4
b4:
    return
b5:
    jump b6
b6:
    jump b1
}
function f1 -> void "main" {
b0:
    jump b1
b1:
    jump b2
b2:
    merge b5 continue b8
    jump b3
b3:
    %0: ptr<StorageBuffer, u32> = access g0, 0
    %1: u32 = load %0
    %2: bool = ine %1, 0:u32
    merge b7
    branch %2, b4, b7
b4:
    %3: bool = group_elect 3:u32
    %4: u32 = select %3, 1:u32, 0:u32
    %5: ptr<StorageBuffer, u32> = access g0, 1
    store %5, %4
    jump b5
b5:
    jump b6
b6:
    %6: u32x4 = group_ballot 3:u32, true
    %7: ptr<StorageBuffer, u32x4> = access g0, 2
    store %7, %6
    return
b7:
    jump b8
b8:
    jump b2
}

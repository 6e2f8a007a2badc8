// test run
// run: 5 -> 5 10*20
// jumps: 10
// groups: 2
// run: 5 -> 5 0*20
// jumps: 9
// fails: an invocation jumped backward more than 9 times
// run: -1 -> -1 0*20
// jumps: 1000
// fails: test.comp:6:
// The limit on jumps counts all loops of one invocation, and no other's.
#version 450
layout(local_size_x = 10) in;
layout(binding = 0) buffer Data { uint trips; uint counts[]; };
void main() {
    uint count = 0;
    for (uint i = 0; i < trips; i++) count++;
    for (uint i = 0; i < trips; i++) count++;
    counts[gl_GlobalInvocationID.x] = count;
}

// test run
// run: -> 1 3 6 10 15 21 28 36
// groups: 2 2 2
// undefined: the order of workgroups
// Workgroups start in order, so one can wait for the one before it.
#version 450
layout(binding = 0) coherent buffer Data { uint sums[]; };
void main() {
    uint group = gl_WorkGroupID.x + 2 * gl_WorkGroupID.y + 4 * gl_WorkGroupID.z, before = 0;
    while (group > 0 && (before = atomicOr(sums[group - 1], 0)) == 0) {}
    atomicExchange(sums[group], before + group + 1);
}

// test pass fill-gangs
// run: -> 0 1 2 3 4 5 100 101 102 103 104 105
// groups: 2
// check: slt
// No invocation can tell where its workgroup ends, so the column runs on through the next ones.
#version 450
layout(local_size_x = 3, local_size_y = 2) in;
layout(binding = 0) buffer Out { uint results[]; };
void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    results[6 * at.y + at.x] = 100 * at.y + at.x;
}

// test pass fill-gangs
// run: -> 20 21 22 10 11 12 0 1 2
// check: slt
// Each line of three gets four lanes, so that none lies across two halves of a vector.
#version 450
layout(local_size_x = 3, local_size_y = 3) in;
layout(binding = 0) buffer Out { uint results[]; };
shared uint tile[3][3];
void main() {
    uvec2 at = gl_LocalInvocationID.xy;
    tile[at.y][at.x] = 10 * at.y + at.x;
    barrier();
    results[gl_LocalInvocationIndex] = tile[2 - at.y][at.x];
}

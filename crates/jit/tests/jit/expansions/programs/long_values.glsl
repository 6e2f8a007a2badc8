// Arrays that are too long to be numbers are passed, returned, chosen between and swapped.
layout(local_size_x = 5) in;
struct Long { uint head; uvec2 pairs[40]; uint grid[3][70]; };
layout(binding = 0) readonly buffer Source { Long source[]; };
layout(binding = 1) buffer Target { Long target[]; };
shared Long staged[5];

Long changed(Long it, uint index) {
    it.pairs[index % 50].y++;
    it.grid[1] = it.grid[index % 3];
    return it;
}

void main() {
    uint id = gl_GlobalInvocationID.x, me = gl_LocalInvocationIndex;
    Long a = source[id], b = source[id + 10], zeros;
    for (uint i = 0; i < id; i++) {
        Long spare = a;
        a = b;
        b = spare;
    }
    target[id] = id % 3 == 0 ? a : b;
    staged[me] = changed(source[id + 20], b.head);
    barrier();
    target[id + 10] = Long(changed(a, id).pairs[id].y, staged[4 - me].pairs, zeros.grid);
    target[id + 20] = staged[me + 1];
}

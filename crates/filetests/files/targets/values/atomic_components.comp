// test target
// run: 0*16 -> 0 0 0 0 0 3 0 0 0 4 0 0 5 0 0 0
// Atomics on components move neither the next element nor the next member.
#version 450
layout(local_size_x = 1) in;
struct Cell { uvec2 pair; uint last; };
layout(binding = 0) buffer Data { uvec3 triples[2]; Cell cell; uint after; };
void main() {
    atomicAdd(triples[1].y, 3u);
    atomicAdd(cell.pair.y, 4u);
    after = 5u;
}

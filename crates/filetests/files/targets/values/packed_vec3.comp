// test target
// run: 1.0 2.0 3.0 4.0 0.0*3 9.0 0.0*3 8.0 -> 4.0 8.0 12.0 4.0 1.0 2.0 3.0 9.0 3.0 2.0 1.0 8.0
// A vec3 takes three words, and a store to it leaves the fourth alone.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { vec3 first; float scale; vec3 rest[2]; };
void main() {
    rest[0] = first;
    rest[1] = first.zyx;
    first *= scale;
}

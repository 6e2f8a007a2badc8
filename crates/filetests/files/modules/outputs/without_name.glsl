// test link
// output: vert:
// An `out` without a name declares nothing.
#pragma MSP stage(vertex)
void main() { out vec3; }

// test link
// output: vert:
// output: frag: >uv 0
// A name that the stage declares as its own output is not pulled.
#pragma MSP stage(vertex)
out vec2 uv;
void main() {}

#pragma MSP stage(fragment)
out vec2 uv;
void main() { uv = uv * 2.0; }

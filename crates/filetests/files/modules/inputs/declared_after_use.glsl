// test link
// output: vert: >uv 3
// output: frag: <uv 3, >x 0
// An input that is declared after its use still gives the link its location.
#pragma MSP stage(vertex)
out vec2 uv;
void main() {}

#pragma MSP stage(fragment)
void main() { out vec2 x = uv; }
layout(location = 3) in vec2 uv;

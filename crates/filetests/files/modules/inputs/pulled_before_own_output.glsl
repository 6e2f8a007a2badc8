// test link
// output: vert: >uv 0
// output: frag: <uv 0, >uv 0
// A name means the pulled input until an output in a function takes it.
#pragma MSP stage(vertex)
out vec2 uv;
void main() {}

#pragma MSP stage(fragment)
void main() {
    out vec2 uv = uv * 2.0;
    uv.x += 1.0;
}

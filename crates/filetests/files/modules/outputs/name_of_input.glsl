// test link
// output: vert: <uv 0, >uv 0
// output: frag: <uv 0, >uv 0
// An output in a function may take the name of a declared input.
#pragma MSP stage(vertex)
in vec2 uv;
void main() {
    gl_Position.xy = uv;
    { out vec2 uv = uv * 2.0; }
    uv.x = 1.0;
}

#pragma MSP stage(fragment)
in vec2 uv;
void main() { out vec2 uv = uv.yx; }

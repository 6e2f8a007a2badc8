// test link
// output: vert: <b 0, <a 2, >_vs_out_a 0, >_vs_out_b 2
// output: frag: <_vs_out_a 0, <_vs_out_b 2, >x 0, >y 1, first 0.0, second 0.1
// test link specialize=on=false
// output: vert: <b 0, >_vs_out_b 0
// output: frag: <_vs_out_b 0, >x 0, >y 1, second 0.1
// Specializing moves no attribute, colour output or binding.
layout(constant_id = 0) const bool on = true;
uniform sampler2D first, second;

#pragma MSP stage(vertex)
in mat2 a;
layout(location = 1) in float given;
in float b;
void main() {
    if (on) gl_PointSize = a[0].x;
    passthrough;
}

#pragma MSP stage(fragment)
void main() {
    if (on) out vec4 x = texture(first, a[1]);
    out vec4 y = texture(second, vec2(b));
}

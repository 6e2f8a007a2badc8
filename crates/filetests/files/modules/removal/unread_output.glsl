// test link
// output: vert: <kept 1, Log 0.0
// output: frag:
// test write glsl stage=vert
// check: calls
// check: counted();
// not: texture
// not: for
// not: while
// check: gl_PointSize
// An unread output goes with all that fed it, but side effects stay.
buffer Log { uint calls; };
uniform sampler2D map;

#pragma MSP stage(vertex)
in vec2 uv;
in float kept;
float counted(vec2 x) {
    calls++;
    return x.y;
}
void both(float a, vec2 b) {
    gl_PointSize = a;
    for (float t = 0.0; t < b.x; t++) if (t > 2.0) out float late = t;
}
void main() {
    vec4 texel = texture(map, uv);
    out float a = texel.x + counted(uv);
    both(kept, uv);
}

#pragma MSP stage(fragment)
float unreached() { return a; }
void main() { float unused = late; }

// test link
// output: vert: >Whole 0, >captured 2
// output: tesc: <Whole 0, >back 0
// output: tese: >last 0
// test write glsl stage=vert
// check: own = 1.0
// check: b.m = own
// check: whole.y = 2.0
// Captured outputs, those of the last stage and those that a control stage reads back all stay.
// One that only its own stage reads becomes private.
#pragma MSP stage(vertex)
out B { float m, n; } b;
out Whole { float x, y; } whole;
layout(xfb_offset = 0) out float captured;
void main() {
    out float own = 1.0;
    b.m = own;
    gl_PointSize = b.m;
    whole.y = 2.0;
}

#pragma MSP stage(tess_control)
layout(vertices = 2) out;
out float back[], gone[];
void main() {
    back[gl_InvocationID] = gone[gl_InvocationID] = whole[0].x;
    gl_TessLevelOuter[0] = back[1];
}

#pragma MSP stage(tess_eval)
layout(isolines) in;
void main() { out float last; }

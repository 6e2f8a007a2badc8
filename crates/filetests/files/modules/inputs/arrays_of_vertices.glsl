// test link
// output: vert: >w 0, >B 3
// output: tesc: <w 0, <B 3, >v 0, >p 3
// output: tese: <v 0, <p 3, >t 0
// output: geom: <t 0, >g 0
// test write glsl stage=tesc
// check: in float w[][3]
// check: } b[];
// test write glsl stage=tese
// check: in float v[][3]
// check: patch in float p;
// test write glsl stage=geom
// check: in float t[2][3]
// Tessellation and geometry stages get an element for each vertex, unless the input is `patch`.
#pragma MSP stage(vertex)
out float w[3];
out B { float m; } b;
void main() {}

#pragma MSP stage(tess_control)
layout(vertices = 4) out;
out float v[][3];
void main() {
    v[gl_InvocationID] = w[1];
    patch out float p = b[2].m;
}

#pragma MSP stage(tess_eval)
layout(quads) in;
void main() {
    out float t[3] = v[3];
    t[0] = p;
}

#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
void main() { out float g = t[1][2]; }

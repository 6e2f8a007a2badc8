// test link
// output: vert: <late 0, <early 4, >soft 0, >_vs_out_early 1, >_vs_out_late 2
// output: geom: <soft 0, <_vs_out_early 1, <_vs_out_late 2, >_gs_out_soft 0, >_gs_out_early 1, >_gs_out_late 2, >own 3
// test write glsl stage=geom
// check: noperspective out float _gs_out_soft
// check: gl_Position = gl_in[vertex].gl_Position
// count 1: = next;
// `passthrough` copies every input but blocks and the stage's own outputs, and evaluates its index
// once.
#pragma MSP stage(vertex)
layout(location = 4) in float early;
out B { float m; } b;
noperspective out float soft;
out float own;
void main() {
    passthrough;
    gl_PointSize = gl_VertexIndex;
}
in int late;

#pragma MSP stage(geometry)
layout(lines) in;
layout(points, max_vertices = 1) out;
int next;
void main() { passthrough[next++]; }
out float own;

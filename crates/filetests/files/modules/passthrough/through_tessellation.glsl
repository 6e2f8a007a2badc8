// test link
// output: vert: <uv 0, >_vs_out_uv 0
// output: tesc: <_vs_out_uv 0, >_tcs_out_uv 0
// output: tese: <_tcs_out_uv 0, >_tes_out_uv 0
// output: frag: <_tes_out_uv 0, >x 0
// test write glsl stage=tesc
// check: _tcs_out_uv[gl_InvocationID] = _vs_out_uv[vertex]
// check: gl_out[gl_InvocationID].gl_Position =
// test write glsl stage=tese
// not: gl_Position
// `passthrough` runs through both tessellation stages.
#pragma MSP stage(vertex)
in vec2 uv;
void main() { passthrough; }

#pragma MSP stage(tess_control)
layout(vertices = 3) out;
void main() { passthrough[2 - gl_InvocationID]; }

#pragma MSP stage(tess_eval)
layout(triangles) in;
void main() { passthrough[0]; }

#pragma MSP stage(fragment)
void main() { out vec2 x = uv; }

#version 450
layout(location = 0) in vec2 uv_in[];
layout(location = 0) out vec2 uv_out[];
layout(location = 1) patch out float detail;
layout(vertices = 4) out;

void main() {
    uv_out[gl_InvocationID] = uv_in[gl_InvocationID];
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    barrier();
    if (gl_InvocationID == 0) {
        detail = distance(uv_out[0], uv_out[uv_out.length() - 1]) * gl_PatchVerticesIn;
        gl_TessLevelInner = float[2](detail, detail);
        for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = detail;
    }
}

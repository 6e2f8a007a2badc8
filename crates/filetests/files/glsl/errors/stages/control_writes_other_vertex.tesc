// test error
// A control shader writes only its own vertex.
#version 450
layout(vertices = 3) out;
void main() {
    gl_out[0].gl_Position = vec4(0.0);
                          ^ error: gl_InvocationID
}

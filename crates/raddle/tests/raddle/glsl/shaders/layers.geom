#version 450
layout(location = 0) in Vertex { vec3 color; } inputs[];
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) out vec3 color;

void main() {
    int i = 0;
    do {
        color = inputs[i].color;
        gl_Position = gl_in[i].gl_Position;
        gl_Layer = gl_ViewportIndex = gl_InvocationID;
        gl_PrimitiveID = gl_PrimitiveIDIn;
        EmitVertex();
    } while (++i < inputs.length());
    EndPrimitive();
}

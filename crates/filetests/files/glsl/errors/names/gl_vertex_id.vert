// test error
// OpenGL's `gl_VertexID` points to Vulkan's variable.
#version 450
void main() {
    int a = gl_VertexID;
            ^ error: gl_VertexIndex
}

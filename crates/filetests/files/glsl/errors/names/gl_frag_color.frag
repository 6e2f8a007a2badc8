// test error
// A built-in variable that Vulkan has dropped points to its replacement.
#version 450
void main() {
    gl_FragColor = vec4(1.0);
    ^ error: layout(location = 0) out
}

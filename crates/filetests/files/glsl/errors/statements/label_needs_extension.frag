// test error
// A label names the extension that allows it.
#version 450
void main() {
    out_here: ;
    ^ error: GL_RADDLE_control_flow
}

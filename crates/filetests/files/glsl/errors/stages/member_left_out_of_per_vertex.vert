// test error
// A built-in that a redeclared block leaves out is gone.
#version 450
out gl_PerVertex { vec4 gl_Position; };
void main() {
    gl_PointSize = 1.0;
    ^ error: redeclared without
}

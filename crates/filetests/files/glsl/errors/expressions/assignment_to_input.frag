// test error
// An input cannot be assigned to.
#version 450
void main() {
    gl_FragCoord.x = 1.0;
                   ^ error: declared `in`
}

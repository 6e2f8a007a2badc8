// test error
// The number of clip distances has a limit.
#version 450
void main() {
    gl_ClipDistance[8] = 1.0;
                   ^ error: at most 8
}

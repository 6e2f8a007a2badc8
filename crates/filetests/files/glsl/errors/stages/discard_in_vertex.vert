// test error
// Only a fragment shader can discard.
#version 450
void main() {
    discard;
    ^ error: vertex shaders
}

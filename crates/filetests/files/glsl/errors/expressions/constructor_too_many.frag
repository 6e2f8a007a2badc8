// test error
// A constructor may not have an argument that it does not use.
#version 450
void main() {
    vec2 a = vec2(1.0, 2.0, 3.0);
             ^ error: unused
}

// test error
// A constructor needs a value for each component.
#version 450
void main() {
    vec4 a = vec4(1.0, 2.0);
             ^ error: needs 4 components
}

// test error
// The result of a compound assignment must fit its target.
#version 450
void main() {
    vec2 a;
    a.x += a;
        ^ error: cannot hold
}

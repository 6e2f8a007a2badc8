// test error
// A function that is called needs a body.
#version 450
void f();
void main() {
    f();
    ^ error: never defined
}

// test error
// A macro's arguments are counted.
#version 450
#define F(a, b) a
void main() {
    F(1);
    ^ error: takes 2 arguments, not 1
}

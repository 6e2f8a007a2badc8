// test error
// A macro cannot be given another body.
#version 450
#define A 1
#define A 2
        ^ error: redefined
void main() {}

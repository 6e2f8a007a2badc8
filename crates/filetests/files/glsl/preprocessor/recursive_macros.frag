// test preprocess
// output: #version 450
// output: A A
// A macro is not expanded inside its own expansion.
#version 450
#define A A B
#define B A
A

// test preprocess
// output: #version 450
// output: 2
// A macro can be defined again after `#undef`, or with the same body.
#version 450
#define A 1
#undef A
#define A 2
#define A  2
A

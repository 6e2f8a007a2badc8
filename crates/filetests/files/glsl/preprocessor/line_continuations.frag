// test preprocess
// output: #version 450
// output: float a += 1; d f
// A backslash joins lines, even inside a token or a comment.
#version 450
fl\
oat a +\
= 1; // b \
c
d /* e
*/ f

// test preprocess
// output: #version 450
// output: - -1
// Two tokens that meet by expansion stay two.
#version 450
#define neg -
neg-1

// test preprocess -DWIDTH=4 -DWIDTH=8 -DSQUARE(x)=x*x -DEMPTY
// output: #version 450
// output: 8 2*2 []
// The caller's macros may have parameters or be empty, and the later of two counts.
#version 450
WIDTH SQUARE(2) [EMPTY]

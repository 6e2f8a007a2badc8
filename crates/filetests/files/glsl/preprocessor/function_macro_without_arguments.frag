// test preprocess
// output: #version 450
// output: f ((1)) ( 2)
// A function-like macro is expanded only before a parenthesis, which may be on the next line.
#version 450
#define f(x) (x)
f f(f(1)) f
(2)

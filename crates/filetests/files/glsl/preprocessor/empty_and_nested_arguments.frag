// test preprocess
// output: #version 450
// output: 1 (1,2)| |
// An argument may be empty, or hold a comma inside parentheses.
#version 450
#define f() 1
#define g(a, b) a|b
f() g((1,2),) g(,)

// test preprocess
// output: #version 450
// output: 1 2 g
// The name that ends an expansion takes its arguments from the text after it.
#version 450
#define f(x) x g
#define g(x) f(x)
f(1)(2)

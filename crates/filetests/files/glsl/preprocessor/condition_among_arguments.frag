// test preprocess
// output: #version 450
// output: 1 2
// A conditional may stand among a macro's arguments.
#version 450
#define f(a, b) a b
f(1,
#ifdef f
2
#else
3
#endif
)

// test preprocess
// output: #version 450
// output: a
// Nothing in a skipped group is evaluated, and neither is an `#elif` after a group that was taken.
#version 450
#if 0
#if 1/0
#else
#error
#endif
' "
#elif 2 > 1 && !defined X
a
#elif 1/0
b
#else
c
#endif

// test preprocess
// output: #version 450
// output: a
// A comment hides a directive even in a skipped group.
#version 450
#if 0
/*
#else
*/
#else
a
#endif

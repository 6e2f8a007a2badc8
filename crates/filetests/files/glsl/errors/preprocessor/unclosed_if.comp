// test error
// An `#if` that never ends is reported where it starts.
#version 450
#if 1
 ^ error: no `#endif`
void main() {}

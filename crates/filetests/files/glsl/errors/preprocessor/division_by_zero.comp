// test error
// A condition cannot divide by zero.
#version 450
#if 1 / 0
      ^ error: divides by zero
#endif
void main() {}

// test error
// A function with a result must return one.
#version 450
float f() { }
      ^ error: must return
void main() {}

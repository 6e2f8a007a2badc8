// test error --auto-locate
// check: specialization constant
// No output is placed after an array that the host may lengthen.
#version 460
layout(constant_id = 0) const int n = 2;
out vec4 a[n], b;
void main() {}
// ==== test error --auto-locate
test.vert:3:16: error: this needs a location, since it follows an array whose size is a specialization constant
    3 | out vec4 a[n], b;
      |                ^
      = give it one that leaves room for the largest size, or specialize the shader
test.vert:3:10: note: the array is here
    3 | out vec4 a[n], b;
      |          ^

// test error
// check: follows an array whose size is a specialization constant
// test link specialize=n=5
// output: vert:
// No attribute follows an array that the host may lengthen.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
in vec4 a[n];
in vec4 b;
void main() {}
// ==== test error
test.glsl:5:9: error: this needs a location, since it follows an array whose size is a specialization constant
    5 | in vec4 b;
      |         ^
      = give it one that leaves room for the largest size, or specialize the shader
test.glsl:4:9: note: the array is here
    4 | in vec4 a[n];
      |         ^

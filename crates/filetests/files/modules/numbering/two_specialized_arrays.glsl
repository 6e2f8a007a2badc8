// test error
// check: follows an array whose size is a specialization constant
// test link specialize=n=5
// output: vert: >a 0, >b 5
// output: frag: <a 0, <b 5, >c 0
// Two arrays that the host may lengthen cannot both be last, until they are specialized.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
out vec4 a[n];
out vec4 b[n];
void main() {}

#pragma MSP stage(fragment)
void main() { out vec4 c = a[1] + b[0]; }
// ==== test error
test.glsl:5:10: error: this needs a location, since it follows an array whose size is a specialization constant
    5 | out vec4 b[n];
      |          ^
      = give it one that leaves room for the largest size, or specialize the shader
test.glsl:4:10: note: the array is here
    4 | out vec4 a[n];
      |          ^

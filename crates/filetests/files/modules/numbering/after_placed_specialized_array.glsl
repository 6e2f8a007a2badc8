// test error
// check: follows an array whose size is a specialization constant
// test link specialize=n=5
// output: vert: >a 0, >b 5
// output: frag: <a 0, <b 5, >c 0
// No output follows an array with a given location that the host may lengthen.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
layout(location = 0) out vec4 a[n];
out vec4 b[1];
void main() {}

#pragma MSP stage(fragment)
void main() { out vec4 c = a[1] + b[0]; }
// ==== test error
test.glsl:5:10: error: this needs a location, since it follows an array whose size is a specialization constant
    5 | out vec4 b[1];
      |          ^
      = give it one that leaves room for the largest size, or specialize the shader
test.glsl:4:31: note: the array is here
    4 | layout(location = 0) out vec4 a[n];
      |                               ^

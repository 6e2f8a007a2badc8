// test error
// check: follows an array whose size is a specialization constant
// test link specialize=n=5
// output: vert: >Block 0, >b 5
// output: frag: <Block 0, <b 5, >c 0
// No output follows a block with an array that the host may lengthen.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
out Block { vec4 a[n]; };
out vec4 b[n + 1];
void main() {}

#pragma MSP stage(fragment)
void main() { out vec4 c = a[1] + b[0]; }
// ==== test error
test.glsl:5:10: error: this needs a location, since it follows an array whose size is a specialization constant
    5 | out vec4 b[n + 1];
      |          ^
      = give it one that leaves room for the largest size, or specialize the shader
test.glsl:4:5: note: the array is here
    4 | out Block { vec4 a[n]; };
      |     ^^^^^

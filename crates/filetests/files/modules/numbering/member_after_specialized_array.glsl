// test error
// check: follows an array whose size is a specialization constant
// test link specialize=n=5
// output: vert: >Block 0
// No member of a block follows an array that the host may lengthen.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
layout(location = 0) out Block { layout(location = 0) vec4 a[n]; vec4 b; };
void main() {}
// ==== test error
test.glsl:4:71: error: this needs a location, since it follows an array whose size is a specialization constant
    4 | layout(location = 0) out Block { layout(location = 0) vec4 a[n]; vec4 b; };
      |                                                                       ^
      = give it one that leaves room for the largest size, or specialize the shader
test.glsl:4:60: note: the array is here
    4 | layout(location = 0) out Block { layout(location = 0) vec4 a[n]; vec4 b; };
      |                                                            ^

// test error
// check: follows an array whose size is a specialization constant
// test link specialize=n=5
// output: vert: >Block 0
// No captured member follows an array that the host may lengthen.
layout(constant_id = 0) const int n = 2;

#pragma MSP stage(vertex)
layout(xfb_offset = 0, xfb_stride = 256) out Block { vec4 a[n]; vec4 b; };
void main() {}
// ==== test error
test.glsl:4:70: error: this needs an `xfb_offset`, since it follows an array whose size is a specialization constant
    4 | layout(xfb_offset = 0, xfb_stride = 256) out Block { vec4 a[n]; vec4 b; };
      |                                                                      ^
      = give it one that leaves room for the largest size, or specialize the shader
test.glsl:4:59: note: the array is here
    4 | layout(xfb_offset = 0, xfb_stride = 256) out Block { vec4 a[n]; vec4 b; };
      |                                                           ^

// test error
// A specialization constant cannot be computed from another.
#version 450
layout(constant_id = 4) const int width = 8;
layout(constant_id = 5) const int area = width * width;
                                  ^ error:
void main() { gl_Position = vec4(area); }

// test error
// A vector must end within its location.
#version 450
layout(location = 0, component = 3) in vec2 a;
                                       ^ error: does not fit
void main() {}

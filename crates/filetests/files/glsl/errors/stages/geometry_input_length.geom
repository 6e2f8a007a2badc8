// test error
// A geometry shader's inputs are as long as its primitive.
#version 450
layout(lines) in;
layout(location = 0) in float a[3];
                              ^ error: must have 2
void main() {}

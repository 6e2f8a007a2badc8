// test error
// A matrix takes a location for each column.
#version 450
layout(location = 0) in mat2 a;
layout(location = 1) in vec2 b;
                             ^ error: overlaps
void main() {}

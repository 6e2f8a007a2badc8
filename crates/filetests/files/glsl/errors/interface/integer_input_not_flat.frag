// test error
// An integer cannot be interpolated.
#version 450
layout(location = 0) in int id;
                            ^ error: `flat`
void main() {}

// test target glsl310es
// test target wgsl
// test target msl
// refused: test.comp:
// test target glsl430
// Only some languages have doubles.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { double value; };
void main() { value *= value; }

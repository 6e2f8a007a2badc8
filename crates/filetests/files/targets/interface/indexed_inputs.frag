// test target hlsl50
// check: asfloat(asuint(input.layers_0))
// test target hlsl
// not: asuint
// FXC would declare these inputs twice if it saw that the array is a copy of them.
#version 450
layout(location = 0) in vec4 layers[2];
layout(location = 2) flat in int chosen;
layout(location = 0) out vec4 color;
void main() { color = layers[chosen]; }

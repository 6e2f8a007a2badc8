// test write glsl stage=frag
// check: vec4(3.5)
// The later type counts, and the earlier initializer is converted to it.
const int a = 7;
const float a;

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(a / 2); }

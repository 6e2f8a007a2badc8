// test write glsl stage=frag
// check: vec4(6.0)
// The later initializer counts, even for what was declared between the two.
const float a = 1.0, b = a * 2.0;
const float a = 3.0;

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(b); }

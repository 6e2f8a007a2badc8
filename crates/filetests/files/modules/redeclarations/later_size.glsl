// test write glsl stage=frag
// check: vec4(3.0)
// The last size that is given counts.
float w[2];
float w[3];
float w[];

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(w.length()); }

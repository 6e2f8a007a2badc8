// test write glsl stage=frag
// check: vec4(4.0)
// A later initializer gives the size too.
const int w[2] = int[](1, 2);
const int w[] = int[](1, 2, 3, 4);

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(w[3]); }

// test link
// output: vert: <copied 0, >Named 0, >Bare 1, >own 3, >_vs_out_copied 4
// output: frag: <Named 0, <Bare 1, <own 3, <_vs_out_copied 4, >x 0
// Outputs, copies, named blocks and the members of unnamed ones are pulled by their names.
#pragma MSP stage(vertex)
in float copied;
out Named { float a; } named;
out Bare { float b, c; };
out float own;
void main() { passthrough; }

#pragma MSP stage(fragment)
void main() { out vec4 x = vec4(own, copied, named.a, c); }

// test link
// output: vert:
// output: frag:
// output: comp:
// The stages come in the pipeline's order, whatever that of the sections is.
#pragma MSP stage(compute)
void main() {}

#pragma MSP stage(fragment)
void main() {}

#pragma MSP stage(vertex)
void main() {}

// test link
// output: vert: Lock 0.0
// A loop that may wait for another invocation stays.
coherent buffer Lock { int is_held; };

#pragma MSP stage(vertex)
void main() { while (is_held != 0) {} }

// test link
// output: vert: >a 0
// output: frag: <a 0, >b 0
// A stage's sections are joined, and a stage without `main` is left out.
#pragma MSP stage(vertex)
out float a;

#pragma MSP stage(geometry)
float unused;

#pragma MSP stage(fragment)
float f() { return a; }

#pragma MSP stage(vertex)
void main() { a = 1.0; }

#pragma MSP stage(fragment)
void main() { out float b = f(); }

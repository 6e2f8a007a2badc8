// test link
// output: vert: >first 0, >a 1, >c 2, >b 3, >w 4, >last 6, >v 7
// test write glsl stage=vert
// check: flat out float a
// check: c = a;
// check: a = 3.0;
// check: first = b;
// check: out float v[2]
// An output in a function is a global and an assignment.
#pragma MSP stage(vertex)
out float first;
void fill(float b) {
    if (b > 0.0) { flat out float a = 1.0, c = a; }
    out float b = b;
    out float w[2];
    a += c;
}
out float last;
void main() {
    fill(2.0);
    out float a = 3.0;
    out float first = b;
    out float v[] = float[](1.0, 2.0);
}

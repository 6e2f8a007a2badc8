// test write glsl stage=vert
// not: 7.0
// not: 8.0
// An overload that is declared later does not change an earlier call.
float f(float x) { return 1.0; }
float g() { return f(1) + abs(2.0); }
float f(int x) { return 7.0; }
float abs(float x) { return 8.0; }

#pragma MSP stage(vertex)
void main() { out float a = g(); }

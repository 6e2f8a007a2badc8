// test error
// check: unknown variable `a`
// A compute stage pulls nothing.
#pragma MSP stage(vertex)
out float a;
void main() {}

#pragma MSP stage(compute)
void main() { float b = a; }
// ==== test error
test.glsl:6:25: error: unknown variable `a`
    6 | void main() { float b = a; }
      |                         ^

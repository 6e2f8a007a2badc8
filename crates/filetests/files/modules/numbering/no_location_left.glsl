// test error
// check: no location is left
// The locations run out.
#pragma MSP stage(vertex)
out float a[5000];
void main() {}
// ==== test error
test.glsl:2:11: error: no location is left for this
    2 | out float a[5000];
      |           ^

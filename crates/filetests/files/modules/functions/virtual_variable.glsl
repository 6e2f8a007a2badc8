// test error
// check: only a function can be `virtual`
// Only a function can be virtual.
virtual float x;

#pragma MSP stage(vertex)
void main() {}
// ==== test error
test.glsl:1:1: error: only a function can be `virtual`
    1 | virtual float x;
      | ^^^^^^^

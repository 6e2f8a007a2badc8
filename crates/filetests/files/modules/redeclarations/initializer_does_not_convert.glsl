// test error
// check: `bool`
// The earlier initializer must convert to the later type.
#pragma MSP stage(vertex)
float a = 1.0;
bool a;
void main() {}
// ==== test error
test.glsl:2:11: error: expected `bool`, found `float`
    2 | float a = 1.0;
      |           ^^^
      = write `bool(...)` to convert it

// test error
// check: declare this struct by itself
// A variable whose declaration also declares a struct cannot be redeclared.
#pragma MSP stage(vertex)
struct { int x; } a, b;
int a;
void main() {}
// ==== test error
test.glsl:2:1: error: declare this struct by itself, with a name, before its variables
    2 | struct { int x; } a, b;
      | ^^^^^^

// test error
// check: already declared
// A member of a block cannot be redeclared.
#pragma MSP stage(vertex)
uniform U { int x; };
int x;
void main() {}
// ==== test error
test.glsl:3:5: error: `x` is already declared in this scope
    3 | int x;
      |     ^
test.glsl:2:17: note: it was declared here
    2 | uniform U { int x; };
      |                 ^

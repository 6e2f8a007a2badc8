// test error
// check: only unchanged
// A block cannot be repeated with other members.
#pragma MSP stage(vertex)
uniform U { int x; };
uniform U { int x, y; };
void main() {}
// ==== test error
test.glsl:3:9: error: `U` can be declared again only unchanged
    3 | uniform U { int x, y; };
      |         ^
test.glsl:2:9: note: it was first declared here
    2 | uniform U { int x; };
      |         ^

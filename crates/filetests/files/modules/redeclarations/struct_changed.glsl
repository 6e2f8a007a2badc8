// test error
// check: only unchanged
// then: first declared here
// A struct cannot be repeated with other members.
#pragma MSP stage(vertex)
struct S { int x; };
struct S { uint x; };
void main() {}
// ==== test error
test.glsl:3:8: error: `S` can be declared again only unchanged
    3 | struct S { uint x; };
      |        ^
test.glsl:2:8: note: it was first declared here
    2 | struct S { int x; };
      |        ^

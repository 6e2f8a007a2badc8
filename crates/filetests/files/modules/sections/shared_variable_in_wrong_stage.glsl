// test error
// check: `tile` is not available in vertex
// then: declared here
// A shared declaration is checked for each stage that names it.
shared int tile;

#pragma MSP stage(vertex)
void main() { tile = 1; }
// ==== test error
test.glsl:4:15: error: `tile` is not available in vertex shaders
    4 | void main() { tile = 1; }
      |               ^^^^
test.glsl:1:12: note: it was declared here
    1 | shared int tile;
      |            ^^^^

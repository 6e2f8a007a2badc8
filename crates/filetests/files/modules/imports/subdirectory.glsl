// test run
// run: 0 0 -> 0 42
// Each dot of an import is a directory, and a part may be spelled like a keyword.
import lighting.sun;
import a.in.c;
layout(binding = 0) buffer Data { int x, y; };

#pragma MSP stage(compute)
void main() { y = sun() + c(); }
// ==== file lighting/sun.glsl
int sun() { return 40; }
// ==== file a/in/c.glsl
import lighting.sun;
int c() { return 2; }

// test pass legalize -g
// refused: calls that come to more than 4194304 instructions when inlined
// Calls that multiply are refused before any is copied.
#version 460
layout(binding = 0) buffer Data { int x; };
#define FOUR(f) { f(); f(); f(); f(); }
#define LEVEL(f, g) void f() { FOUR(g) FOUR(g) FOUR(g) FOUR(g) }
void a() { x++; }
LEVEL(b, a) LEVEL(c, b) LEVEL(d, c) LEVEL(e, d) LEVEL(f, e) LEVEL(g, f) LEVEL(h, g) LEVEL(main, h)

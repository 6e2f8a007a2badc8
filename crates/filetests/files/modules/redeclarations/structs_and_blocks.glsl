// test write glsl stage=frag
// check: S(2)
// A struct or a block can be repeated unchanged.
struct S { int x; } s = S(1);
struct S { int x; };
S s = S(2);
uniform U { int y; };
uniform U { int y; };

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(s.x + y); }

// test error
// check: unknown variable `Named`
// A block is not pulled by the name of its type.
#pragma MSP stage(vertex)
in float copied;
out Named { float a; } named;
out Bare { float b, c; };
out float own;
void main() { passthrough; }

#pragma MSP stage(fragment)
void main() { Named; }
// ==== test error
test.glsl:9:15: error: unknown variable `Named`
    9 | void main() { Named; }
      |               ^^^^^
      = did you mean `named`?

// test error
// check: unknown variable `a`
// not: did you mean ``
// A member of a block with an instance name is not pulled by its own name.
#pragma MSP stage(vertex)
in float copied;
out Named { float a; } named;
out Bare { float b, c; };
out float own;
void main() { passthrough; }

#pragma MSP stage(fragment)
void main() { a; }
// ==== test error
test.glsl:9:15: error: unknown variable `a`
    9 | void main() { a; }
      |               ^
      = did you mean `b`?

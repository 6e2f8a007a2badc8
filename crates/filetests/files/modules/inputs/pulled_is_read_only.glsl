// test error
// check: cannot be changed
// A pulled input cannot be assigned to.
#pragma MSP stage(vertex)
in float copied;
out Named { float a; } named;
out Bare { float b, c; };
out float own;
void main() { passthrough; }

#pragma MSP stage(fragment)
void main() { own = 1.0; }
// ==== test error
test.glsl:9:19: error: this is declared `in`, and cannot be changed
    9 | void main() { own = 1.0; }
      |                   ^

// test error
// check: unknown variable `_vs_out_copied`
// The debug name of a copy cannot be pulled.
#pragma MSP stage(vertex)
in float copied;
out Named { float a; } named;
out Bare { float b, c; };
out float own;
void main() { passthrough; }

#pragma MSP stage(fragment)
void main() { _vs_out_copied; }
// ==== test error
test.glsl:9:15: error: unknown variable `_vs_out_copied`
    9 | void main() { _vs_out_copied; }
      |               ^^^^^^^^^^^^^^

// test error
// check: did you mean `copied`
// A misspelled name gets a suggestion from the previous stage.
#pragma MSP stage(vertex)
in float copied;
out Named { float a; } named;
out Bare { float b, c; };
out float own;
void main() { passthrough; }

#pragma MSP stage(fragment)
void main() { copeid; }
// ==== test error
test.glsl:9:15: error: unknown variable `copeid`
    9 | void main() { copeid; }
      |               ^^^^^^
      = did you mean `copied`?

// test error
// check: bad.glsl:1:9
// then: test.glsl:1:8: note: imported here
// An error in an imported file shows the import.
import bad;

#pragma MSP stage(vertex)
void main() {}
// ==== file bad.glsl
int x = y;
// ==== test error
bad.glsl:1:9: error: unknown variable `y`
    1 | int x = y;
      |         ^
test.glsl:1:8: note: imported here
    1 | import bad;
      |        ^^^

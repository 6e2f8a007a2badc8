// test error
// check: never closed
// A section cannot start inside a function.
#pragma MSP stage(vertex)
void main() {

#pragma MSP stage(fragment)
}
// ==== test error
test.glsl:2:13: error: this `{` is never closed
    2 | void main() {
      |             ^
test.glsl:5:1: error: expected a type, found `}`
    5 | }
      | ^

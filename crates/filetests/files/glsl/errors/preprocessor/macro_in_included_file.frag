// test error
// output: b.glsl:3:9: error: unknown variable `gian`
// output: 3 | return SCALE(2.0);
// output: | ^^^^^
// output: = did you mean `gain`?
// output: b.glsl:1:23: note: expanded from the macro `SCALE`
// output: 1 | #define SCALE(v) (v * gian)
// output: | ^^^^
// output: test.frag:2:2: note: included from here
// output: 2 | #include "b.glsl"
// output: | ^^^^^^^
// An error shows the macro and the `#include` that led to it.
#version 450
#include "b.glsl"
void main() {}
// ==== file b.glsl
#define SCALE(v) (v * gian)
float scaled(float gain) {
	return SCALE(2.0);
}
// ==== test error
b.glsl:3:9: error: unknown variable `gian`
    3 | 	return SCALE(2.0);
      | 	       ^^^^^
      = did you mean `gain`?
b.glsl:1:23: note: expanded from the macro `SCALE`
    1 | #define SCALE(v) (v * gian)
      |                       ^^^^
test.frag:2:2: note: included from here
    2 | #include "b.glsl"
      |  ^^^^^^^

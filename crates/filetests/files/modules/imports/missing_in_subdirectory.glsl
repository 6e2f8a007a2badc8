// test error
// check: cannot import lighting/moon.glsl
// An import that cannot be found names its path.
import lighting.moon;
// ==== file moon.glsl
// ==== test error
test.glsl:1:17: error: cannot import lighting/moon.glsl: there is no such file
    1 | import lighting.moon;
      |                 ^^^^

// test error
// check: cannot import missing.glsl
// An import that cannot be found names its file.
import missing;
// ==== file ok.glsl
// ==== test error
test.glsl:1:8: error: cannot import missing.glsl: there is no such file
    1 | import missing;
      |        ^^^^^^^

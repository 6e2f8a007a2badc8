// test error
// check: expected `import NAME;`
// An import takes a name, not a string.
import "ok";
// ==== file ok.glsl
// ==== test error
test.glsl:1:1: error: expected `import NAME;` or `import DIRECTORY.NAME;`
    1 | import "ok";
      | ^^^^^^

// test error
// check: expected `import NAME;`
// A name must follow each dot.
import lighting.;
// ==== test error
test.glsl:1:1: error: expected `import NAME;` or `import DIRECTORY.NAME;`
    1 | import lighting.;
      | ^^^^^^

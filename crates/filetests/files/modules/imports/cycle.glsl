// test error
// check: b.glsl:1:8
// then: a.glsl -> b.glsl -> a.glsl
// A cycle of imports is spelled out.
import a;
// ==== file a.glsl
import b;
// ==== file b.glsl
import a;
// ==== test error
b.glsl:1:8: error: the imports form a cycle: a.glsl -> b.glsl -> a.glsl
    1 | import a;
      |        ^
a.glsl:1:8: note: imported here
    1 | import b;
      |        ^
test.glsl:1:8: note: imported here
    1 | import a;
      |        ^

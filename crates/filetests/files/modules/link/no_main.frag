// test error --link
// check: test.frag
// then: no `void main()`
// Each linked file needs a `main`.
#version 310 es
precision highp float;
void other() {}
// ==== file a.vert
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
test.frag:3:16: error: the shader has no `void main()`
    3 | void other() {}
      |                ^

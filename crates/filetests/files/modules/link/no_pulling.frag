// test error --link
// check: unknown variable `uv`
// A linked file pulls no names.
#version 310 es
precision highp float;
out vec2 x;
void main() { x = uv; }
// ==== file a.vert
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
test.frag:4:19: error: unknown variable `uv`
    4 | void main() { x = uv; }
      |                   ^^

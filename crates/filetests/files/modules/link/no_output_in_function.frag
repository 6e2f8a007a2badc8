// test error --link
// check: only outside functions
// A linked file declares no output in a function.
#version 310 es
precision highp float;
void main() { out vec2 x; }
// ==== file a.vert
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
test.frag:3:19: error: this can be declared only outside functions
    3 | void main() { out vec2 x; }
      |                   ^^^^

// test error --link
// check: already declared
// A linked file declares a variable once.
#version 310 es
precision highp float;
float x;
float x;
void main() {}
// ==== file a.vert
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
test.frag:4:7: error: `x` is already declared in this scope
    4 | float x;
      |       ^
test.frag:3:7: note: it was declared here
    3 | float x;
      |       ^

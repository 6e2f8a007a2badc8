// test error --link
// check: test.frag:6:30: error
// then: in vec3 st;
// then: a.vert:2:31: note
// then: out vec2 uv;
// A mismatch shows both declarations, each in its own file.
#version 310 es
#ifdef ONLY_HERE
#error
#endif
precision highp float;
layout(location = 1) in vec3 st;
void main() {}
// ==== file a.vert
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
test.frag:6:30: error: `st` is a `vec3` here, but the vertex stage writes a `vec2`
    6 | layout(location = 1) in vec3 st;
      |                              ^^
a.vert:2:31: note: the output is here
    2 | layout(location = 1) out vec2 uv;
      |                               ^^

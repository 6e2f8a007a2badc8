// test error --link
// check: only plain shaders can be linked
// count 1: error:
// A module cannot be linked, and the file after it is not blamed too.
#version 310 es
precision highp float;

#pragma MSP stage(fragment)
// ==== file a.vert
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
test.frag:1:1: error: this is a module, and only plain shaders can be linked
    1 | #version 310 es
      | ^

// test error --link
// check: the stage is unknown
// A linked file needs a stage.
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
test.glsl:2:1: error: the stage is unknown; name the file after it, as in `shader.frag`, or give it
    2 | layout(location = 1) out vec2 uv;
      | ^^^^^^

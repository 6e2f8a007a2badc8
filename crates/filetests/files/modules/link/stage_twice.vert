// test error --link
// check: b.vert
// then: has this stage
// Each linked file has a stage of its own.
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== file b.vert
#version 450
layout(location = 1) out vec2 uv;
void main() {}
// ==== test error --link
b.vert:2:1: error: another of the files that are linked has this stage
    2 | layout(location = 1) out vec2 uv;
      | ^^^^^^

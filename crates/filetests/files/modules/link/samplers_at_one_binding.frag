// test error --link
// check: `samplerCube` here
// One binding has one type of sampler.
#version 450
layout(binding = 0) uniform samplerCube map;
float used;
out vec4 color;
void main() { color = vec4(used); }
// ==== file a.vert
#version 450
layout(binding = 0) uniform sampler2D map;
float used;
void main() { gl_Position = vec4(used); }
// ==== test error --link
test.frag:2:41: error: `map` is a `samplerCube` here, but a `sampler2D` in the vertex stage
    2 | layout(binding = 0) uniform samplerCube map;
      |                                         ^^^
a.vert:2:39: note: that declaration is here
    2 | layout(binding = 0) uniform sampler2D map;
      |                                       ^^^

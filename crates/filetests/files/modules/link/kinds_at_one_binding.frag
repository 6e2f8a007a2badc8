// test error --link
// check: a storage buffer here
// One binding has one kind of buffer.
#version 450
layout(binding = 1) buffer B { float used; };
out vec4 color;
void main() { color = vec4(used); }
// ==== file a.vert
#version 450
layout(binding = 1) uniform B { float used; };
void main() { gl_Position = vec4(used); }
// ==== test error --link
test.frag:2:28: error: `B` is a storage buffer here, but a uniform buffer in the vertex stage
    2 | layout(binding = 1) buffer B { float used; };
      |                            ^
a.vert:2:29: note: that declaration is here
    2 | layout(binding = 1) uniform B { float used; };
      |                             ^

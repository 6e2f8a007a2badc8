// test reflect
// check: "name": "two"
// then: "locations": 1
// then: "name": "three"
// then: "location": 1,
// then: "locations": 2,
// then: "name": "next"
// then: "location": 3,
// A location holds 16 bytes, so three doubles take two.
#version 450
layout(location = 0) in Inputs { flat dvec2 two; flat dvec3 three; float next; };
layout(location = 0) out vec4 color;
void main() { color = vec4(two.x, three.z, next, 1.0); }

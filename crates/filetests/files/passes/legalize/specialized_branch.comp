// test pass legalize
// not: branch
// Code that a specialization constant turns off is not lowered, so nothing in it is refused.
#version 450
layout(constant_id = 0) const bool HAS_SKY = false;
layout(binding = 0) buffer Data { vec4 colour; };
layout(binding = 1) uniform samplerCube sky;
void main() { if (HAS_SKY) colour = textureLod(sky, vec3(1), 0); else colour.x = 1; }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    jump b2
b2:
    store.rw0.4 true, 0, 1.0
    jump b3
b3:
    jump b4
b4:
    return
}
; buffers: [Bound(Slot { set: 0, binding: 0 })]

// test write spirv
// not: %A 0 Relax
// not: %A 1 Relax
// not: %A 2 Relax
// check: %A 3 Relax
// not: %A 4 Relax
// check: %B 0 Relax
// A block gives its precision to the members that can have one and have none of their own.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
struct S { int x; };
layout(binding = 0) buffer mediump A {
    S s;
    bool b;
    Cell c;
    float f;
    highp float g;
};
layout(binding = 1) buffer highp B { mediump float h; };
void main() {}

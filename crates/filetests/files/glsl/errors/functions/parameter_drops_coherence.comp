// test error
// check: must be too
// count 1: error:
// A coherent reference cannot be passed to a parameter that is not.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
void set(Cell c) { c.value = 1; }
void main() {
    coherent Cell c = cell;
    set(c);
}
// ==== test error
test.comp:8:9: error: this reference is `coherent`, so the parameter must be too
    8 |     set(c);
      |         ^

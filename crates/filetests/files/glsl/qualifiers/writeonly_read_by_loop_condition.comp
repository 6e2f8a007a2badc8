// test write spirv
// not: %B 1 NonReadable
// check: %B 3 NonReadable
// glslc lets a `writeonly` member be read as a loop's condition. So that member loses its
// decoration, and the others keep theirs.
#version 460
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference) buffer Cell { int value; };
layout(push_constant) uniform Push { Cell cell; int slot; };
layout(binding = 0) writeonly buffer B {
    int x;
    bool on;
    Cell next;
    int kept[4];
};
int run() { while (on) {} return 0; }
void main() { run(); }

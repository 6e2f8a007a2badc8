// test write spirv
// not: %List 0 NonWritable
// check: %List 1 NonWritable
// glslc lets a `readonly` member be written through a cast. So that member loses its decoration.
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
layout(buffer_reference) readonly buffer List { int first; int second; };
int run() {
    List(cell).first = 1;
    return 0;
}
void main() { run(); }

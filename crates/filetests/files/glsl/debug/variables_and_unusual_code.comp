// test write spirv -g -gV
// check: DebugTypePointer
// check: OpString "uint64_t"
// check: OpString "initialize_globals"
// check: OpString "made_up.glsl"
// not: #version
// A cycle of references ends in an address, jumps are structurized, and a text that its lines have left is dropped.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_GOOGLE_cpp_style_line_directive : require
#extension GL_RADDLE_control_flow : require
layout(constant_id = 0) const int N = 4;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int value; };
layout(binding = 0) buffer Data { Node head; int sums[]; };
int start = sums[0];
void nothing() {}
#line 900
void main() {
    int partial[N];
    Node node = head;
again:
    {
        int value = node.value;
        partial[value] = start;
        node = node.next;
        if (value > 0) goto again;
    }
#line 7 "made_up.glsl"
    nothing();
    switch (partial[0]) { case 1: int inner = 2; sums[inner] = 1; default: break; }
}

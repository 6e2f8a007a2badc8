// test run
// run: -> 321 1
// push: @1
// buffer 1: @2+16 1 0 -> @2+16 -1 0
// buffer 2: u64 0 i32 300 0 @2 20 0 -> u64 0 i32 -300 0 @2 -20 0
// A list runs through two buffers that the shader does not declare.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; int value; };
layout(push_constant) uniform Push { Node first; };
layout(binding = 0) buffer Out { int sum; bool ends; };
void main() {
    Node node = first;
    for (int i = 0; i < 3; i++, node = node.next) {
        sum += node.value;
        node.value = -node.value;
    }
    ends = uint64_t(node) == 0;
}

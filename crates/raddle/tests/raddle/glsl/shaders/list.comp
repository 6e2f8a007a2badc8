#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Node { Node next; vec2 value; uint visits; };
layout(push_constant) uniform Start { Node head; uvec2 spare; };

Node last(Node node) {
    while (uint64_t(node.next) != 0) {
        atomicAdd(node.visits, 1);
        node = node.next;
    }
    return node;
}

void main() {
    Node ends[2] = { last(head), Node(spare) + 2 };
    ends[gl_WorkGroupID.x].value.y = head[1].value.x;
}

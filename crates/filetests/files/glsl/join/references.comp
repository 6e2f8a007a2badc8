// test write spirv --join
// count 1: OpTypeForwardPointer
// Equal buffer references are one type.
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int value; };
layout(binding = 0) buffer Data { Node head; int y; };
int second(Node node);
void main() { y = second(head); }
// ==== file b.comp
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int value; };
int second(Node node) { return node.next.value; }

// test run
// run: -> 30 40 2
// push: @1+4
// buffer 1: 10 20 30 40
// A reference moves by elements, or by bytes as a pair of words.
#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Word { int value; };
layout(push_constant) uniform Push { Word second; };
layout(binding = 0) buffer Out { int third, fourth, apart; };
void main() {
    third = second[1].value;
    Word last = Word(uvec2(second) + uvec2(8, 0));
    fourth = last.value;
    apart = int(last - second);
}

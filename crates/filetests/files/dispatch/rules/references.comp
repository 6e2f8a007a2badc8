// test run
// run: 9 9 -> 0 0
// push: @1 u64 0
// buffer 1: 5 -> 5
// finds: 7: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `values[1]`, but the buffer at slot 1 has 4 bytes and the offset is 4
// finds: 8: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) writes `values[0]`, but no buffer has the address 0x0
// finds: 9: access out of range: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `values[0]`, but no buffer has the address 0x0
// A reference reaches only the buffer that it selects, and a null one reaches nothing.
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { int values[]; };
layout(push_constant) uniform Push { Words one, null; };
layout(binding = 0) buffer Out { int past, nowhere; };
void main() {
    past = one.values[1];
    null.values[0] = 3;
    nowhere = null.values[0];
}

// test reflect
// check: "name": "pairs"
// then: "stride": 16$
// then: "size": 32,
// then: "name": "after"
// then: "offset": 28,
// test write glsl
// check: scalar) buffer Data
// not: offset
// In the scalar packing, a member may lie in the padding of the last element before it.
#version 450
#extension GL_EXT_scalar_block_layout : require
struct Pair { double wide; float narrow; };
layout(binding = 0, scalar) buffer Data { Pair pairs[2]; float after; };
void main() { after = pairs[1].narrow; }

// test error
// A heap holds only descriptors that have no binding, each in the heap of its kind.
#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_structured_descriptor_heap : require
layout(location = 0) flat in uint varies;
layout(descriptor_heap) uniform sampler2D combined[];
layout(descriptor_heap) uniform texture2D single;
layout(descriptor_heap, binding = 0) uniform texture2D bound[];
layout(descriptor_heap, heap_offset = varies) uniform texture2D moving[];
resourceheap Mixed { texture2D image; sampler linear; } mixed;
void main() {}
// ==== test error
test.frag:5:43: error: a heap has no combined `sampler2D`; use a texture and a `sampler`
    5 | layout(descriptor_heap) uniform sampler2D combined[];
      |                                           ^^^^^^^^
test.frag:6:43: error: a view of a heap must be an array of descriptors, as in `single[]`
    6 | layout(descriptor_heap) uniform texture2D single;
      |                                           ^^^^^^
test.frag:7:25: error: `binding` does not apply to a view of a heap
    7 | layout(descriptor_heap, binding = 0) uniform texture2D bound[];
      |                         ^^^^^^^
test.frag:8:39: error: `heap_offset` takes a number of bytes that is a constant or a member of a uniform block
    8 | layout(descriptor_heap, heap_offset = varies) uniform texture2D moving[];
      |                                       ^^^^^^
test.frag:9:47: error: samplers go in a `samplerheap`, and other descriptors in a `resourceheap`
    9 | resourceheap Mixed { texture2D image; sampler linear; } mixed;
      |                                               ^^^^^^

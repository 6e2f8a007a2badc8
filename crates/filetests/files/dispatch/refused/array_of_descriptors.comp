// test run
// run: ->
// fails: array of descriptors
// An array of buffers is refused.
#version 460
layout(binding = 0) buffer Data { uint x; } data[2];
void main() { data[1].x = 1; }

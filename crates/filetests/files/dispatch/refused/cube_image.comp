// test run
// run: ->
// image 0: r32f 1x1x6 -> 0*6
// fails: cube
// A cube image is refused.
#version 460
layout(binding = 0, r32f) uniform imageCube sky;
void main() { imageStore(sky, ivec3(0), vec4(1)); }
